"""Timing several things side by side."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from qlsearch.bundle.running import announce_quietly
from qlsearch.runtime.model import Model
from qlsearch.runtime.runner import Runner

Pass = Callable[[], np.ndarray]  # runs over its inputs once, and gives the microseconds of each

TRIES = 5


def side_by_side(passes: Mapping[str, Pass], rounds: int = 3) -> dict[str, np.ndarray]:
    """By round, the mean over inputs. Each input counts with its fastest try, which nothing else has disturbed.

    The passes take turns, so that drift hits them alike.
    """

    def one_round() -> list[float]:
        tries = [[each() for each in passes.values()] for _ in range(TRIES)]
        return [np.min(own, axis=0).mean() for own in zip(*tries, strict=True)]

    return dict(zip(passes, np.array([one_round() for _ in range(rounds)]).T, strict=True))


def calling(answer: Callable[[np.ndarray], object], rows: np.ndarray) -> Pass:
    def microseconds(row: np.ndarray, clock: Callable[[], int] = time.perf_counter_ns) -> float:
        start = clock()
        answer(row)
        return (clock() - start) / 1000

    return lambda: np.array([*map(microseconds, rows)])


def invoking(runner: Runner, rows: np.ndarray) -> Pass:
    """`invoke()` alone over real inputs, each taking its own path."""
    slot, invoke, clock = next(iter(runner.inputs.values())), runner.invoke, time.perf_counter_ns

    def microseconds(row: np.ndarray) -> float:
        slot()[0] = row
        start = clock()
        invoke()
        return (clock() - start) / 1000

    return lambda: np.array([*map(microseconds, rows)])


def runner_of(bundle: Path) -> Runner:
    """With the manifest's thresholds set."""
    announce_quietly()
    return Model(bundle).runner


def spread(readings: np.ndarray, unit: str = "us") -> str:
    low, median, high = (float(f"{value:.3g}") for value in np.percentile(readings, [0, 50, 100]))
    return f"{median:g} {unit} ({low:g} to {high:g})"
