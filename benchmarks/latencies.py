"""Whether a study's latencies hold: each front trial against a fresh timing, and each path against its stages.

python -m benchmarks latencies STORAGE [--study NAME]
"""

import argparse
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

import qlsearch
from benchmarks.timing import invoking, runner_of, side_by_side
from qlsearch.bundle.tree import paths_of, reduced
from qlsearch.runtime.points import controls, forcing
from qlsearch.runtime.runner import Runner
from qlsearch.search.measuring import linked
from qlsearch.search.study import Study
from qlsearch.verbs.opening import open_study


def against_fresh_timings(study: Study, storage: Path) -> None:
    inputs = study.setting.dataset.inputs[study.problem.data.calibration]
    print("trial  exits  reported us  fresh us  difference")
    for trial in study.standing().front:
        with tempfile.TemporaryDirectory() as folder:
            runner = runner_of(
                qlsearch.export(Path(folder, "b"), study=study.name, trial=trial.number, storage=storage)
            )
        fresh, reported = np.median(side_by_side({"": invoking(runner, inputs)})[""]), 1000 * trial.latency_ms
        print(f"{trial.number:5}{trial.exits:7}{reported:13.1f}{fresh:10.1f}{reported / fresh - 1:+12.1%}")


def against_stages(study: Study) -> None:
    """For the slowest trial of those with the most exits, in int8 if there is one."""
    trial = max(study.trials(), key=lambda t: (t.params["precision"] == "int8", min(t.exits, 2), t.path_ms[0]))
    if not trial.exits:
        return
    network, setting, random = trial.network, study.setting, np.random.default_rng(0)
    paths, on = paths_of(network.final_tree), (0.0,) * len(paths_of(network.tree))

    def repeated(model: bytes, forced: tuple[tuple[float, ...], int] | None = None):
        runner = Runner(model)
        runner.feed(controls({"contexts": paths[0].router}, *forced) if forced else {})
        return invoking(runner, random.random((int(20 / max(trial.path_ms)) + 10, *runner.input_shape[1:])))

    whole = linked(setting, network, trial.policy.method)
    passes = {key: repeated(setting.store.stage(key)) for path in paths for key in path.stages_run(on)}
    passes |= {f"path {n}": repeated(whole, forcing(asdict(p), on[:-1])) for n, p in enumerate(paths)}
    passes["exits off"] = repeated(whole, forcing(asdict(paths[-1]), (-1.0,) * (len(paths) - 1)))
    passes["no exits"] = repeated(linked(setting, network.with_tree(reduced(network.tree), {}), "margin"))
    times = {name: np.median(readings) for name, readings in side_by_side(passes).items()}
    print(f"\nTrial {trial.number}, {trial.params['precision']}, {trial.exits} exits")
    for number, path in enumerate(paths):
        own, stages = times[f"path {number}"], sum(times[key] for key in path.stages_run(on))
        print(f"path {number}: {own:.1f} us; its stages alone {stages:.1f} us ({own / stages - 1:+.1%})")
    off, plain = times["exits off"], times["no exits"]
    print(f"every exit off: {off:.1f} us; linked without exits {plain:.1f} us ({off / plain - 1:+.1%})")


def main(storage: Path, study: str | None) -> None:
    opened = open_study(study, storage, None)
    against_fresh_timings(opened, storage)
    against_stages(opened)


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("storage", type=Path)
    parser.add_argument("--study")
