"""Time to a front: qlsearch against a plain Optuna script, by hypervolume over test error and log latency.

python -m benchmarks race uji|fashion-mnist DATA_FOLDER [--time 2m] [--plain-time 20m] [--seeds 3]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import qlsearch
from benchmarks.plain_optuna import plain_trials
from benchmarks.sites import site_options
from benchmarks.timing import side_by_side, spread
from benchmarks.variations import running
from qlsearch.policy.pareto import hypervolume
from qlsearch.search.loop import Progress
from qlsearch.search.standing import front_of
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.space.budget import parse_duration
from qlsearch.verbs.opening import open_study

# The worst test error and microseconds that count, fixed before any run.
REFERENCE_POINTS = {"uji": (12.0, 1000.0), "fashion-mnist": (0.2, 1000.0)}

History = list[tuple[float, list[Trial]]]  # seconds since the start, and the front by calibration error then


def own_history(options: dict, seconds: float, seed: int, storage: Path) -> tuple[History, Study]:
    history: History = []
    start = time.monotonic()

    def note(progress: Progress) -> None:
        if progress.standing and progress.standing.front:
            history.append((time.monotonic() - start, progress.standing.front))

    found = qlsearch.optimize(**options, time=seconds, seed=seed, storage=storage, progress=note)
    study = open_study(found.study, storage, None)
    return [*history, (time.monotonic() - start, study.standing().front)], study


def plain_history(study: Study, seconds: float) -> History:
    """Reading and splitting the data is not counted against it."""
    history: History = [(0.0, [])]
    start = time.monotonic()
    for trial in plain_trials(study, seconds):
        history.append((time.monotonic() - start, front_of([*history[-1][1], trial])))
    return history


def race(data: str, options: dict, seconds: float, plain_seconds: float, seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        own, study = own_history(options, seconds, seed, Path(folder, "qlsearch.db"))
        plain = plain_history(study, plain_seconds)
        trials = {trial.key: trial for _, front in own + plain for trial in front}
        times = side_by_side({key: running(t, study, study.problem.data.test) for key, t in trials.items()})

    def volume(front: list[Trial]) -> float:
        errors, costs = [t.test_error for t in front], [np.median(times[t.key]) for t in front]
        return hypervolume(np.array(errors), np.array(costs), *REFERENCE_POINTS[data])

    def reaches(history: History, goal: float) -> str:
        return next((f"after {at:.0f} s" for at, front in history if volume(front) >= goal), "never")

    own_volume, plain_volume = volume(own[-1][1]), volume(plain[-1][1])
    print(f"Seed {seed}: qlsearch has a first front after {own[0][0]:.0f} s.")
    print(f"  qlsearch: {own_volume:.3f} in {own[-1][0]:.0f} s; the script reaches that {reaches(plain, own_volume)}")
    print(
        f"  script: {plain_volume:.3f} in {len(plain) - 1} trials; qlsearch reaches that {reaches(own, plain_volume)}"
    )
    for name, history in (("qlsearch", own), ("script", plain)):
        points = (f"{t.test_error:.3g} at {np.median(times[t.key]):.1f} us" for t in history[-1][1])
        print(f"  {name}'s front: {', '.join(points)}", flush=True)
    return own_volume / plain_volume if plain_volume else np.inf


def main(data: str, folder: Path, time: str, plain_time: str, seeds: int) -> None:
    options = site_options(data, folder) if data == "uji" else {"data": data}
    one = partial(race, data, options, parse_duration(time), parse_duration(plain_time))
    print(f"Hypervolume in {time} over the script's in {plain_time}:", spread(np.array([*map(one, range(seeds))]), "x"))


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", choices=REFERENCE_POINTS)
    parser.add_argument("folder", type=Path, help="holds uji/")
    parser.add_argument("--time", default="2m")
    parser.add_argument("--plain-time", default="20m")
    parser.add_argument("--seeds", type=int, default=3)
