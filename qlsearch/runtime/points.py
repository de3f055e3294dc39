"""Forcing each path to time it, and choosing an operating point from those times."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

INFER_CONTEXT = -1

Json = Mapping[str, Any]


def controls(manifest: Json, thresholds: Sequence[float], context: int = INFER_CONTEXT) -> dict[str, np.ndarray]:
    """The file's inputs besides `input`."""
    values: dict[str, np.ndarray] = {"thresholds": np.array(thresholds, np.float32)} if len(thresholds) else {}
    return values | ({"context": np.array([context], np.int32)} if manifest["contexts"] else {})


def forcing(path: Json, thresholds: Sequence[float]) -> tuple[tuple[float, ...], int]:
    """The thresholds and context that send any input down `path`, with the work that `thresholds` would cause.

    At a threshold of 0 a head runs but never answers. A context of -2 - k runs the router and then takes branch k.
    """
    forced = [0.0 if exit in path["passed"] and threshold >= 0 else -1.0 for exit, threshold in enumerate(thresholds)]
    if path["exit"] is not None:
        forced[path["exit"]] = 1.0
    return tuple(forced), INFER_CONTEXT if path["context"] is None else -2 - path["context"]


def timing_input(shape: Sequence[int], is_survey: bool) -> np.ndarray:
    """Only the path decides the time, so any ordinary values do."""
    return np.full((1, *shape), -70 if is_survey else 1, np.float32)


def timing_plan(manifest: Json) -> tuple[list[dict[str, np.ndarray]], list[list[int | None]]]:
    """The feeds to time and, by operating point and path, which of them gives its time. None if it is never taken."""
    numbers: dict[tuple[tuple[float, ...], int], int] = {}
    slots = [
        [
            numbers.setdefault(forcing(path, point["thresholds"]), len(numbers))
            if path["exit"] is None or point["thresholds"][path["exit"]] >= 0
            else None
            for path in manifest["paths"]
        ]
        for point in manifest["operating_points"]
    ]
    values = {"input": timing_input(manifest["input_shape"], bool(manifest["features"]))}
    return [values | controls(manifest, *forced) for forced in numbers], slots


def latency(shares: Sequence[float], path_ms: Sequence[float], statistic: str) -> float:
    """The mean, the 95th percentile (p95) or the worst, over inputs that take the paths in these shares."""
    if statistic == "mean":
        return sum(share * ms for share, ms in zip(shares, path_ms, strict=True))
    if statistic == "worst":  # any path that is open, even if no calibration input took it
        return max(path_ms)
    if statistic != "p95":
        raise ValueError(f"A budget is on mean, p95 or worst, not {statistic!r}.")
    return min(
        ms for ms in path_ms if sum(s for s, other in zip(shares, path_ms, strict=True) if other > ms) <= 0.05 + 1e-9
    )


def choose_point(
    points: Sequence[Json], path_ms: Sequence[Sequence[float]], budget_ms: float | None = None, budget_on: str = "p95"
) -> int:
    """Within the budget, the fastest that keeps accuracy, else the most accurate. If none is within it, the nearest."""
    means, bounded = (
        [latency(point["shares"], times, statistic) for point, times in zip(points, path_ms, strict=True)]
        for statistic in ("mean", budget_on)
    )
    within = [index for index, ms in enumerate(bounded) if budget_ms is None or ms <= budget_ms]
    if not within:
        return min(range(len(points)), key=lambda index: (bounded[index], means[index]))
    if safe := [index for index in within if points[index]["keeps_accuracy"]]:
        return min(safe, key=means.__getitem__)
    return min(within, key=lambda index: (points[index]["calibration_error"], means[index]))
