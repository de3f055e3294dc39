"""A survey's recommended and most accurate bundles against Sorensen 13-NN, in accuracy and in speed.

python -m benchmarks survey TRAIN TEST [--time 10m] [--hide-test]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

import qlsearch
from benchmarks.timing import calling, side_by_side, spread
from qlsearch.runtime.model import Model
from qlsearch.search.neighbours import SorensenIndex, powed, scored, voted
from qlsearch.verbs.opening import open_study

NEIGHBOURS = 13
BUDGETS = ("30ms", "1MB")


def _answering(model: Model) -> Callable[[np.ndarray], np.ndarray]:
    slot, position, invoke = model.runner.inputs["input"], model.runner.outputs["position"], model.runner.invoke

    def answer(scan: np.ndarray) -> np.ndarray:
        slot()[0] = scan
        invoke()
        return position().copy()

    return answer


def main(train: str, test: str, hide_test: bool, storage: Path, **options: Any) -> None:
    found = qlsearch.optimize(train, test=None if hide_test else test, budget=BUDGETS, storage=storage, **options)
    print(f"{found.study} on {found.device}; scored on {Path(test).name}")
    models = {}
    for role in ("recommended", "most accurate"):
        row = found.compared[role]
        with tempfile.TemporaryDirectory() as folder:
            bundle = qlsearch.export(Path(folder, "bundle"), study=found.study, trial=row["trial"], storage=storage)
            figures, models[role] = qlsearch.evaluate(bundle, test), Model(bundle)
        print(f"{role}: {row['network']}, {row['size_bytes'] / 1000:.0f} KB")
        print(f"  {figures['error']:.2f} m, {figures['zone_rate']:.1%} floors; reported {row['test_error']:.2f} m")
    if hide_test:
        return

    dataset = open_study(found.study, storage, None).setting.dataset
    known, asked = (dataset.inputs[rows] for rows in (slice(found.data.final_rows), found.data.test))
    index, truth = SorensenIndex(known), dataset.truth
    neighbours = truth[np.array([index.nearest(scan, NEIGHBOURS) for scan in asked])]
    baseline = scored("", voted(neighbours, has_zones=True), dataset)
    print(f"Sorensen {NEIGHBOURS}-NN: {baseline.test_error:.2f} m, {baseline.test_zone_rate:.1%} right floors")

    library = KNeighborsRegressor(NEIGHBOURS, metric="braycurtis", algorithm="brute")
    library.fit(powed(known), truth.positions[: len(known)])
    passes = {role: calling(_answering(model), asked) for role, model in models.items()} | {
        "the Python helper": calling(models["recommended"].predict, asked),
        "scikit-learn": calling(lambda scan: library.predict(powed(scan)[None]), asked[::20]),
        "NumPy, indexed by AP": calling(lambda scan: truth.positions[index.nearest(scan, NEIGHBOURS)].mean(0), asked),
    }
    times = side_by_side(passes)
    for name, readings in times.items():
        print(f"{name:22}{spread(readings):34}", *(f"{spread(readings / times[role], 'x'):26}" for role in models))


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--networks", type=int, help="0 measures a finished study again")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hide-test", action="store_true", help="to check the error that a study reports without one")
    parser.add_argument("--storage", type=Path, default=Path("benchmarks/work/qlsearch.db"))
