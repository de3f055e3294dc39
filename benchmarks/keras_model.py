"""A Keras model's recommended bundle against TensorFlow's own conversions of it.

python -m benchmarks keras_model fashion fashion-mnist --time 15m --max-drop 0.005 [--against-plain]
python -m benchmarks keras_model resnet8 cifar10.npz --time 20m --max-drop 0.01
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import qlsearch
from benchmarks.timing import invoking, runner_of, side_by_side, spread
from benchmarks.variations import searched
from qlsearch.runtime.runner import Runner
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_network
from qlsearch.verbs.opening import open_study


def _quietly(module: str, *words: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, words)], check=True, capture_output=True)


def reference(name: str, data: str, folder: Path) -> Path:
    if not (path := folder / f"{name}.keras").exists():
        folder.mkdir(parents=True, exist_ok=True)
        _quietly("benchmarks.references", name, data, path)
    return path


def _error(runner: Runner, inputs: np.ndarray, labels: np.ndarray) -> float:
    slot, output = (
        next(iter(runner.inputs.values())),
        runner.outputs.get("probabilities", *list(runner.outputs.values())[:1]),
    )
    wrong = 0
    for row, label in zip(inputs, labels, strict=True):
        slot()[0] = row
        runner.invoke()
        wrong += output().argmax() != label
    return wrong / len(labels)


def _fastest_tolerable(study: Study) -> Trial:
    """By its calibration error alone, without the test that a recommendation must pass."""
    standing = study.standing()
    return next(t for t in standing.front if study.judge.is_tolerable(t.calibration_error, standing.reference))


def main(name: str, data: str, storage: Path, against_plain: bool, **options: Any) -> None:
    model = reference(name, data, storage.parent)
    found = qlsearch.optimize(data, model=model, storage=storage, **options)
    own = open_study(found.study, storage, None)
    picks = {
        "recommended": (own, own.standing().recommendation.trial, storage),
        "fastest tolerable": (own, _fastest_tolerable(own), storage),
    }
    if against_plain:  # in a folder of its own, so that it finds nothing in the cache
        apart = storage.with_suffix("") / "plain.db"
        plain = searched("model", {"exits": {"count": 0, "scouts": 0}}, apart, data=data, model=model, **options)
        picks["no exits, recommended"] = plain, plain.standing().recommendation.trial, apart
        picks["no exits, fastest tolerable"] = plain, _fastest_tolerable(plain), apart
    dataset = own.setting.dataset
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "samples.npy", dataset.inputs[:300])
        _quietly("benchmarks.conversions", model, folder / "samples.npy", folder)
        runners = {
            role: runner_of(qlsearch.export(folder / role, study=study.name, trial=trial.number, storage=place))
            for role, (study, trial, place) in picks.items()
        }
        runners |= {f"TensorFlow's {p}": Runner((folder / f"{p}.tflite").read_bytes()) for p in ("int8", "float32")}
    inputs, labels = dataset.inputs[found.data.test], dataset.truth.labels[found.data.test]
    times = side_by_side({role: invoking(runner, inputs) for role, runner in runners.items()})
    print(f"{found.study} on {found.device}")
    for role, runner in runners.items():
        gain = spread(times["TensorFlow's int8"] / times[role], "x int8")
        network = describe_network(picks[role][1].params) if role in picks else ""
        print(f"{role:28}{_error(runner, inputs, labels):7.2%}  {spread(times[role]):26}{gain:32}{network}")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="fashion, resnet8 or mobilenet; trained if it is not beside the storage")
    parser.add_argument("data")
    parser.add_argument("--time", default="15m")
    parser.add_argument("--networks", type=int, help="0 measures a finished study again")
    parser.add_argument("--max-drop", type=float, default=0.01)
    parser.add_argument("--against-plain", action="store_true", help="also search as long again without exits")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--storage", type=Path, default=Path("benchmarks/work/qlsearch.db"))
