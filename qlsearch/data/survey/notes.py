"""Says in a few lines what was understood, so that a misreading shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.names import counted, listed, natural_order
from qlsearch.data.survey.not_heard import PLACEHOLDER_FROM
from qlsearch.data.survey.part import Part
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.vocabulary import ROLE_NAMES
from qlsearch.runtime.names import feature_key


def describe(parts: list[Part], facts: pd.DataFrame, reading: Reading) -> Iterator[str]:
    files = f" from {counted(len(parts), 'file')}" if len(parts) > 1 else ""
    yield f"{counted(len(facts), 'scan')}{files}, {counted(len(reading.features), 'AP')}: {listed(reading.features, 3)}"
    yield from _describe_columns(parts, facts)
    yield from _describe_matching(parts, reading)
    yield from _describe_marks(parts)
    if "x" in facts:
        points = facts.filter(["x", "y", "building", "floor"]).dropna().drop_duplicates()
        yield f"Coordinates: {_describe_units(reading)}; {counted(len(points), 'point')}"
    if reading.floor_heights and "height" in facts:
        levels = [f"{name} at {height:g}" for name, height in reading.floor_heights.items()]
        yield f"Floors from heights: {listed(levels)}"
    for role in ("building", "floor", "label", "phone"):
        if role in facts:
            names = sorted(facts[role].dropna().unique(), key=natural_order)
            yield f"{counted(len(names), role)}: {listed(names, 5)}"
            yield from _near_twins(role, names)


def _describe_columns(parts: list[Part], facts: pd.DataFrame) -> Iterator[str]:
    origins = {role: _distinct(part.origins[role] for part in parts if role in part.origins) for role in ROLE_NAMES}
    if found := [f"{role} from {listed(titles, 3)}" for role, titles in origins.items() if titles]:
        yield f"Read {'; '.join(found)}"
    if origins["time"] and "time" not in facts:
        yield "The times can't be read and are left out; write them as 2024-01-31 09:30:00"
    if ignored := _distinct(title for part in parts for title in part.ignored):
        yield f"Ignored columns: {listed(ignored)}"
    if doubtful := _distinct(title for part in parts for title in part.doubtful):
        yield f"Not named like the APs: {listed(doubtful)}; to use them, list all signals with --column signal=PATTERN"


def _describe_matching(parts: list[Part], reading: Reading) -> Iterator[str]:
    found = {heard.name.casefold() for part in parts for heard in part.heard}
    known = set(map(feature_key, reading.features))
    if unknown := len(found - known):
        yield f"Ignored {counted(unknown, 'unknown AP')}"
    if absent := len(known - found):
        yield f"Absent, so not heard: {absent:,} of the {counted(len(known), 'known AP')}"


def _describe_marks(parts: list[Part]) -> Iterator[str]:
    marks = [(rank, mark) for part in parts for rank, mark in enumerate(part.marks)]
    usual = _distinct(f"{mark:g}" for rank, mark in marks if rank == 0 or NOT_HEARD < mark <= PLACEHOLDER_FROM)
    yield f"Not heard: {listed([*usual, 'an empty cell'])}"
    if stray := _distinct(text for _, mark in marks if (text := f"{mark:g}") not in usual):
        yield f"Out of range, so also not heard: {listed(stray, 4)}"


def _describe_units(reading: Reading) -> str:
    if plane := reading.projection:
        return f"degrees, turned into metres around longitude {plane.longitude:g}, latitude {plane.latitude:g}"
    scales = [f"{scale:g} in {building}" for building, scale in reading.building_scales.items()]
    scales += [f"{reading.scale:g}"] if reading.scale not in (None, 1) else []
    return f"units per metre {listed(scales)}" if scales else "taken as metres"


def _near_twins(role: str, names: list[str]) -> Iterator[str]:
    spellings = defaultdict(list)
    for name in names:
        spellings[re.sub(r"\s|\W+$", "", name.casefold())].append(name)
    if twins := [" and ".join(map(repr, group)) for group in spellings.values() if len(group) > 1]:
        yield f"Kept apart, although they may be one {role}: {listed(twins, 3)}"


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
