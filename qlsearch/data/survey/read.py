"""From a user's survey files to samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from qlsearch.data.samples import Samples
from qlsearch.data.survey.column_options import parse_column_option
from qlsearch.data.survey.degrees import find_projection
from qlsearch.data.survey.download import NAMED_SURVEYS, download
from qlsearch.data.survey.files import File, find_files, holds_tables
from qlsearch.data.survey.limits import check_limit
from qlsearch.data.survey.matrix import build_inputs, find_features
from qlsearch.data.survey.names import counted, listed, natural_order
from qlsearch.data.survey.notes import describe
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.overlap import refuse_overlap
from qlsearch.data.survey.part import Part, read_part
from qlsearch.data.survey.positions import to_metres
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.scales import find_scales
from qlsearch.data.survey.side_files import pair_files
from qlsearch.data.survey.truth import gather_facts, rows_with_truth
from qlsearch.errors import InputError
from qlsearch.runtime.names import feature_name


def is_survey(source: str) -> bool:
    return source in NAMED_SURVEYS or holds_tables(source)


def read_survey(sources: Sequence[str], options: SurveyOptions, *, like: dict[str, Any] | None = None) -> Samples:
    """Reads files, folders, globs or named surveys as one.

    `like` is the `reading` of the training data. With it, features, units and floors are those of that data, truth
    is optional, and every scan keeps its place. Without it, scans that lack their truth are dropped.
    """
    earlier = None if like is None else Reading.model_validate(like)
    parts = _read_parts(sources, options, earlier)
    facts, floor_heights = gather_facts(parts, earlier)
    keep, warnings = (np.ones(len(facts), bool), []) if earlier else rows_with_truth(parts, facts)
    facts = facts[keep].reset_index(drop=True)
    reading = _with_units(
        earlier or _first_reading(parts, facts, floor_heights, options), parts, facts, options, earlier
    )
    inputs = build_inputs(parts, reading.features, keep)
    if not earlier and not options.name_pattern:
        refuse_overlap(parts, inputs, facts)

    names = {role: facts[role].fillna("").to_numpy(str) for role in facts.select_dtypes(exclude="number")}
    positions = None
    if "x" in facts:
        positions = to_metres(facts[["x", "y"]].to_numpy(float), names.get("building"), reading)
        if unscaled := int((np.isnan(positions[:, 0]) & facts["x"].notna()).sum()):
            warnings.append(f"No position for {counted(unscaled, 'scan')} whose building has no scale; add --scale")
    return Samples(
        inputs=inputs,
        features=reading.features,
        labels=names.get("label"),
        positions=positions,
        buildings=names.get("building"),
        floors=names.get("floor"),
        phones=names.get("phone"),
        times=facts["time"].to_numpy(float) if "time" in facts else None,
        reading=reading.model_dump(mode="json"),
        notes=(*describe(parts, facts, reading), *warnings),
    )


def _find(sources: Sequence[str]) -> list[File]:
    files = (
        file for source in sources for file in ([download(source)] if source in NAMED_SURVEYS else find_files(source))
    )
    return list({(file.path.resolve(), file.member): file for file in files}.values())


def _read_parts(sources: Sequence[str], options: SurveyOptions, like: Reading | None) -> list[Part]:
    columns = [parse_column_option(text) for text in options.columns]
    sides = _find(options.positions)
    side_paths = {(side.path.resolve(), side.member) for side in sides}
    files = [file for file in _find(sources) if (file.path.resolve(), file.member) not in side_paths]
    if not files:
        raise InputError("Got no file of signals. Give one with --data, apart from the files of --positions.")
    check_limit("files", len(files), "The survey")
    parts, cells = [], 0
    for file, own_sides in zip(files, pair_files(files, sides), strict=True):
        parts.append(part := read_part(file, own_sides, columns, options, like))
        cells += len(part) * len(part.heard)
        check_limit("cells", cells, "The survey")
    for text, column in zip(options.columns, columns, strict=True):
        # Files read like the training data need not have its truth.
        if not like and not any(column in part.used_options for part in parts):
            unused = listed(parts[0].ignored) or "none"
            raise InputError(f"--column {text!r} matches no column of {files[0].name}. Unused columns: {unused}.")
    return parts


def _first_reading(
    parts: list[Part], facts: pd.DataFrame, heights: dict[str, float], options: SurveyOptions
) -> Reading:
    return Reading(
        features=tuple(map(feature_name, options.features)) if options.features else find_features(parts),
        has_coordinates="x" in facts,
        floor_heights=heights,
        missing=tuple(sorted({mark for part in parts for mark in part.marks})),
        named_roles=dict(sorted(item for part in parts for item in part.named_roles.items())),
        numbered_roles=parts[0].numbered_roles,
        features_by_position=not parts[0].has_header,
        name_pattern=options.name_pattern,
        buildings=tuple(sorted(facts["building"].unique(), key=natural_order)) if "building" in facts else (),
    )


def _with_units(
    reading: Reading, parts: list[Part], facts: pd.DataFrame, options: SurveyOptions, like: Reading | None
) -> Reading:
    if "x" not in facts:
        return reading
    placed = [part for part in parts if "x" in part.facts]
    scale, building_scales = find_scales(options.scale, {part.unit for part in placed}, list(reading.buildings), like)
    is_scaled = scale is not None or bool(building_scales)
    if is_scaled and options.units == "degrees":
        raise InputError("The coordinates are given both a scale and --units degrees. Leave one out.")
    points = facts[["x", "y"]].dropna().to_numpy(float)
    units = options.units or ("metres" if is_scaled else None)
    projection = find_projection(points, any(part.is_geographic for part in placed), units, like)
    return reading.model_copy(update={"projection": projection, "scale": scale, "building_scales": building_scales})
