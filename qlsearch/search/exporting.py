"""From a trial to its manifest, and the check that its file answers as the study said."""

from typing import Any

import numpy as np

from qlsearch.bundle.manifest import Manifest, OperatingPoint, PathInfo
from qlsearch.bundle.running import run_rows
from qlsearch.bundle.tree import Router, branches_of, paths_of
from qlsearch.data.samples import NOT_HEARD
from qlsearch.errors import QlsearchError
from qlsearch.policy.points import Evidence, operating_points
from qlsearch.runtime.points import controls
from qlsearch.search.standing import Standing
from qlsearch.search.trial import Trial, file_thresholds

_CHECKED_ROWS = 500
_CHECKED_SECONDS = 1.0
_ALLOWED_MISMATCH = 0.02  # the study's answers may come from another CPU, whose int8 kernels round otherwise
_SAME_POSITION_METRES = 0.5


def manifest_of(trial: Trial, standing: Standing, figures: dict[str, Any]) -> Manifest:
    problem, network, setting = standing.problem, trial.network, standing.judge.scorer.setting
    data, paths = problem.data, paths_of(network.tree)
    every_exit_on = (0.0,) * len(paths)
    return Manifest(
        **setting.store.targets(network.targets).model_dump(),
        task=data.task.name,
        input_shape=data.input_shape,
        features=data.features,
        missing_value=NOT_HEARD if data.is_survey else None,
        resize=data.reading.get("resize"),
        channel_order=data.reading.get("channel_order"),
        input_scaling=problem.input_scaling,
        contexts=problem.contexts if isinstance(network.tree, Router) else (),
        method=trial.policy.method,
        thresholds=file_thresholds(network, trial.policy),
        paths=tuple(
            PathInfo(
                exit=p.exit, passed=p.passed, context=p.context, flops=network.flops_of(p.stages_run(every_exit_on))
            )
            for p in paths
        ),
        operating_points=_points(trial, standing),
        max_drop=standing.judge.preferences.max_drop,
        device=problem.device_name,
        figures=figures,
        target=data.target,
        reading=data.reading,
    )


def check_file(model: bytes, manifest: Manifest, trial: Trial, standing: Standing) -> None:
    scorer, network = standing.judge.scorer, trial.network
    count = int(np.clip(1000 * _CHECKED_SECONDS / trial.latency_ms, 50, _CHECKED_ROWS))
    rows = slice(None, None, scorer.data.part_sizes[3] // count + 1)
    expected = scorer.outcomes(network.final_tree, network.targets, "test").under(trial.policy)
    inputs = scorer.setting.dataset.inputs[scorer.data.test][rows]
    found = run_rows(model, inputs, controls(manifest.model_dump(), manifest.thresholds))
    differs = found["exit"] != expected["exit"][rows]
    if "position" in found:
        differs |= ~(np.linalg.norm(found["position"] - expected["position"][rows], axis=1) < _SAME_POSITION_METRES)
    else:
        differs |= found["probabilities"].argmax(axis=1) != expected["best"][rows]
    if differs.mean() > _ALLOWED_MISMATCH:
        raise QlsearchError(
            f"The file answers {differs.sum()} of {len(differs)} test inputs otherwise than the study did, so nothing "
            "was exported. The study's artifacts may be damaged, or from another LiteRT version."
        )


def _points(trial: Trial, standing: Standing) -> tuple[OperatingPoint, ...]:
    judge, network = standing.judge, trial.network
    scorer, reference = judge.scorer, standing.reference if standing.front else trial
    evidence = Evidence(
        scorer.calibration(network),
        scorer.setting.dataset.truth[scorer.data.calibration],
        scorer.groups["rank"],
        scorer.groups["confirm"],
        scorer.task,
        judge.preferences.max_drop,
        np.concatenate([judge.errors(reference, "rank"), judge.errors(reference, "confirm")]),
    )
    # Testing faster points here, beyond the study's own sequence, would add to the chance of a false promise.
    promised = standing.recommendation.trial if standing.front else trial
    return tuple(
        OperatingPoint(
            thresholds=file_thresholds(network, point.policy),
            shares=point.shares,
            calibration_error=point.error,
            test_error=float(scorer.test_errors(scorer.tested(network, point.policy)).mean()),
            keeps_accuracy=point.keeps_accuracy or (point.policy, network) == (reference.policy, reference.network),
            latency_ms=point.ms,
            estimated=point.policy != trial.policy,
        )
        for point in operating_points(evidence, trial.policy, *estimated_costs(trial), promised.latency_ms)
    )


def estimated_costs(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    """As `Meter.costs`, without the device: each head gets its share, by FLOPs, of the time that its path adds."""
    network, paths = trial.network, paths_of(trial.network.tree)
    shape = len(branches_of(network.tree)), trial.exits + 1
    flops = np.reshape([network.flops_of(path.stages_run((0.0,) * len(paths))) for path in paths], shape)
    last_paths = paths[trial.exits :: trial.exits + 1]
    head_flops = np.array([[network.flops_of(head) for head in path.passed_heads] for path in last_paths])
    times = np.reshape(trial.path_ms, shape)
    added_ms, added_flops = (np.diff(each, axis=1, prepend=0)[:, :-1] for each in (times, flops))
    heads = np.maximum(added_ms, 0) * head_flops / added_flops
    return times - np.cumsum(np.pad(heads, [(0, 0), (0, 1)]), axis=1), heads
