"""Running a bundle over data, and scoring it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qlsearch.bundle.manifest import Manifest, read_bundle
from qlsearch.bundle.running import run_rows
from qlsearch.data.images.read import image_names
from qlsearch.data.prepare import aimed_at, usable
from qlsearch.data.samples import Samples
from qlsearch.data.sources import Data, ReadOptions, read_like, sources_of
from qlsearch.data.split import find_groups
from qlsearch.data.survey.positions import to_user_units
from qlsearch.data.targets import truth_of
from qlsearch.data.tasks import task_of, zone_rate
from qlsearch.errors import InputError, suggest
from qlsearch.policy.outcomes import Arrays, shares_of
from qlsearch.policy.recommend import Groups
from qlsearch.runtime.points import INFER_CONTEXT, controls
from qlsearch.values import validated

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_ROWS = 4096  # bounds the memory of the probabilities


# Quoted, or `inspect.signature` would look up pandas, which loads only on a call.
def predict(bundle: str | Path, data: Data, *, context: str | None = None, **reading: Any) -> "pd.DataFrame":  # noqa: UP037
    """One row for each input, in order. A scan that hears no known AP has `fix` false and no answer."""
    import pandas as pd

    manifest, model = read_bundle(Path(bundle))
    with read_for(manifest, data, reading) as samples:
        answers = answers_of(model, manifest, samples.inputs, manifest.thresholds, _context_number(manifest, context))
    columns: dict[str, Any] = {}
    if manifest.features is None and (names := image_names(sources_of(data))):
        columns["file"] = names
    zones = {
        part: np.array([getattr(zone, part) for zone in manifest.zones])[answers["zone"]]
        for part in ("building", "floor")
        if manifest.zones and getattr(manifest.zones[0], part) is not None
    }
    if manifest.origin is None:
        columns["label"] = np.array(manifest.classes)[answers["best"]]
    else:
        positions = to_user_units(
            answers["position"] + np.array(manifest.origin), zones.get("building"), manifest.reading
        )
        columns |= zip(
            ("longitude", "latitude") if manifest.reading.get("projection") else "xy", positions.T, strict=True
        )
    table = pd.DataFrame(columns | zones | {"confidence": answers["confidence"], "exit": pd.array(answers["exit"])})
    if "valid" in answers:
        has_fix = pd.Series(answers["valid"] > 0)
        table = table.where(has_fix, axis=0).assign(fix=has_fix)
    table.attrs["notes"] = samples.notes
    return table


def evaluate(bundle: str | Path, data: Data, **reading: Any) -> dict[str, Any]:
    """The error, as a study's `test_error` measures it. Rows without truth and scans without a fix are left out."""
    manifest, model = read_bundle(Path(bundle))
    with read_for(manifest, data, reading) as everything:
        notes = list(everything.notes)
        samples = with_truth(everything, manifest, notes)
        answers, truth = (
            answers_of(model, manifest, samples.inputs, manifest.thresholds),
            truth_of(samples, manifest.targets),
        )
        groups = Groups(find_groups(samples, truth, manifest.origin is not None)[0])
    errors = task_of(manifest.targets).errors(answers, truth)
    figures: dict[str, Any] = {"task": manifest.task, "rows": len(samples), "left_out": len(everything) - len(samples)}
    figures |= {"error": float(errors.mean()), "error_interval": groups.interval(errors)}
    if manifest.origin is None:
        figures["accuracy"] = 1 - float(errors.mean())
    else:
        figures |= {"median_error": float(np.median(errors)), "p95_error": float(np.quantile(errors, 0.95))}
        has_zones = samples.buildings is not None or samples.floors is not None
        figures["zone_rate"] = zone_rate(answers, truth) if has_zones else None
    return figures | {"path_shares": shares_of(answers, len(manifest.paths)), "notes": notes}


@contextmanager
def read_for(manifest: Manifest, data: Data, reading: dict[str, Any]) -> Iterator[Samples]:
    options = validated(ReadOptions, **{name: value for name, value in reading.items() if value is not None})
    sources = sources_of(data)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        yield read_like(sources, options, Path(cache), manifest.reading)


def with_truth(samples: Samples, manifest: Manifest, notes: list[str]) -> Samples:
    return usable(aimed_at(samples, manifest.target or ("position" if manifest.origin else None)), notes)


def answers_of(
    model: bytes, manifest: Manifest, inputs: np.ndarray, thresholds: Sequence[float], context: int = INFER_CONTEXT
) -> Arrays:
    blocks = []
    for outputs in output_blocks(model, manifest, inputs, thresholds, context):
        chances = outputs.pop("probabilities")
        blocks.append(outputs | {"best": chances.argmax(axis=1), "confidence": chances.max(axis=1)})
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def output_blocks(
    model: bytes, manifest: Manifest, inputs: np.ndarray, thresholds: Sequence[float], context: int = INFER_CONTEXT
) -> Iterator[Arrays]:
    fixed = controls({"contexts": manifest.contexts}, thresholds, context)
    for start in range(0, len(inputs), _BLOCK_ROWS):
        yield run_rows(model, inputs[start : start + _BLOCK_ROWS], fixed)


def _context_number(manifest: Manifest, context: str | None) -> int:
    if context is None:
        return INFER_CONTEXT
    if context not in manifest.contexts:
        advice = suggest(context, manifest.contexts) if manifest.contexts else "It has no router."
        raise InputError(f"This bundle has no context {context!r}. {advice}")
    return manifest.contexts.index(context)
