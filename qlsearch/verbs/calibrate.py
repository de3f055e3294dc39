"""Self-configuration (QuickLoc 6.4): a bundle's operating point, chosen for the device that will run it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from qlsearch.bundle.link import uncertainty_model
from qlsearch.bundle.manifest import Manifest, OperatingPoint, read_bundle, write_manifest
from qlsearch.bundle.running import announce_quietly, run_rows
from qlsearch.data.samples import Samples
from qlsearch.data.sources import Data
from qlsearch.data.split import deal, find_groups
from qlsearch.data.targets import truth_of
from qlsearch.data.tasks import task_of
from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import Device, DeviceOptions
from qlsearch.devices.timing import Forced, Timing, level_costs, measure
from qlsearch.errors import InputError, NothingFitsError
from qlsearch.policy.outcomes import Arrays, Outcomes
from qlsearch.policy.points import Evidence, operating_points
from qlsearch.policy.policy import OFF, Policy
from qlsearch.policy.recommend import Groups
from qlsearch.runtime.points import choose_point, controls, latency, timing_input, timing_plan
from qlsearch.space.budget import TimeStatistic, parse_budgets, show
from qlsearch.values import as_texts
from qlsearch.verbs.predict import output_blocks, read_for, with_truth

_FEWEST_GROUPS = 20


def calibrate(
    bundle: str | Path,
    *,
    device: str = "host",
    threads: int = 1,
    accelerator: str = "cpu",
    budget: str | Sequence[str] | None = None,
    budget_on: TimeStatistic = "p95",
    data: Data = None,
    **reading: Any,
) -> dict[str, Any]:
    """Times each path, and stores the chosen point's thresholds in the manifest. With `data`, sweeps anew first."""
    manifest, model = read_bundle(Path(bundle))
    budgets = parse_budgets(as_texts(budget), budget_on)
    if budgets.limits.keys() - {"time"}:
        raise InputError("calibrate takes only a time budget, such as 30ms.")
    announce_quietly()
    with closing(connect(device, DeviceOptions(threads=threads, accelerator=accelerator))) as meter:
        if data:
            with read_for(manifest, data, reading) as samples:
                points = _swept(model, manifest, with_truth(samples, manifest, []), meter)
            manifest = manifest.model_copy(update={"operating_points": points})
        described = manifest.model_dump()
        feeds, slots = timing_plan(described)
        timings = measure(meter, model, feeds)
    path_ms = [[0.0 if slot is None else timings[slot].ms for slot in point] for point in slots]
    index = choose_point(described["operating_points"], path_ms, budgets.limits.get("time"), budget_on)
    points = tuple(
        point.model_copy(update={"latency_ms": latency(point.shares, times, "mean"), "estimated": False})
        for point, times in zip(manifest.operating_points, path_ms, strict=True)
    )
    if (needed := latency(points[index].shares, path_ms[index], budget_on)) > budgets.limits.get("time", np.inf):
        raise NothingFitsError(
            f"No operating point meets {budgets} on {meter.name}; the nearest needs {show('time', needed)}. "
            "Export a faster trial, or run `qlsearch optimize` for this device."
        )
    changes = {"operating_points": points, "thresholds": points[index].thresholds, "device": meter.name}
    write_manifest(Path(bundle), manifest.model_copy(update=changes))
    listed = [
        point.model_dump() | {"latency_p95_ms": latency(point.shares, times, "p95")}
        for point, times in zip(points, path_ms, strict=True)
    ]
    return {"device": meter.name, "task": manifest.task, "chosen": index, "operating_points": listed}


def _swept(model: bytes, manifest: Manifest, samples: Samples, meter: Device) -> tuple[OperatingPoint, ...]:
    """Against the file's own answer with every exit off."""
    branches = len(manifest.contexts) or 1
    levels = len(manifest.thresholds) // branches
    truth = truth_of(samples, manifest.targets)
    groups, strata, unit = find_groups(samples, truth, manifest.origin is not None)
    if len(np.unique(groups)) < _FEWEST_GROUPS:
        raise InputError(
            f"The data has {len(np.unique(groups))} separate {unit}; a sweep needs {_FEWEST_GROUPS} or more."
        )
    halves = deal(groups, strata, (0.5, 0.5), 0, keep_first=False)
    order, doubt = np.argsort(halves, kind="stable"), uncertainty_model(len(manifest.classes), manifest.method)

    def level_answers(level: int) -> Arrays:
        thresholds = [1.0 if each == level else OFF for each in range(levels)] * branches
        blocks = []
        for outputs in output_blocks(model, manifest, samples.inputs, thresholds):
            chances = outputs.pop("probabilities")
            blocks.append(
                outputs | {"best": chances.argmax(axis=1), manifest.method: run_rows(doubt, chances)["doubt"][:, 0]}
            )
        return {name: np.concatenate([block[name] for block in blocks])[order] for name in blocks[0]}

    def time(forced: Sequence[Forced]) -> list[Timing]:
        values = {"input": timing_input(manifest.input_shape, bool(manifest.features))}
        return measure(meter, model, [values | controls({"contexts": manifest.contexts}, *each) for each in forced])

    answers = tuple(level_answers(level) for level in range(levels + 1))
    outcomes = Outcomes(answers[0]["exit"] // (levels + 1), answers)
    rank, confirm = (Groups(groups[halves == half]) for half in (0, 1))
    evidence = Evidence(outcomes, truth[order], rank, confirm, task_of(manifest.targets), manifest.max_drop)
    own = Policy(method=manifest.method, thresholds=manifest.thresholds[:levels])
    return tuple(
        OperatingPoint(
            thresholds=point.policy.thresholds * branches,
            shares=point.shares,
            calibration_error=point.error,
            test_error=None,
            keeps_accuracy=point.keeps_accuracy,
            latency_ms=point.ms,
        )
        for point in operating_points(evidence, own, *level_costs([path.model_dump() for path in manifest.paths], time))
    )
