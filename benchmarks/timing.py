"""Timing several things side by side."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from qlsearch.bundle.running import announce_quietly
from qlsearch.runtime.model import Model
from qlsearch.runtime.runner import Runner

Pass = Callable[[], float]  # runs over its inputs once, and gives the microseconds for one


def side_by_side(passes: Mapping[str, Pass], rounds: int = 7) -> dict[str, np.ndarray]:
    """They take turns, so that drift hits them alike. The first round only warms up."""
    readings = np.array([[each() for each in passes.values()] for _ in range(rounds + 1)])[1:]
    return dict(zip(passes, readings.T, strict=True))


def calling(answer: Callable[[np.ndarray], object], rows: np.ndarray) -> Pass:
    def once() -> float:
        start = time.perf_counter()
        for row in rows:
            answer(row)
        return (time.perf_counter() - start) * 1e6 / len(rows)

    return once


def invoking(runner: Runner, rows: np.ndarray) -> Pass:
    """The mean of `invoke()` alone over real inputs, each taking its own path."""
    slot, clock = next(iter(runner.inputs.values())), time.perf_counter_ns

    def once() -> float:
        total = 0
        for row in rows:
            slot()[0] = row
            start = clock()
            runner.invoke()
            total += clock() - start
        return total / 1000 / len(rows)

    return once


def runner_of(bundle: Path) -> Runner:
    """With the manifest's thresholds set."""
    announce_quietly()
    return Model(bundle).runner


def spread(readings: np.ndarray, unit: str = "us") -> str:
    low, median, high = (float(f"{value:.3g}") for value in np.percentile(readings, [0, 50, 100]))
    return f"{median:g} {unit} ({low:g} to {high:g})"
