"""cDeepArch's context decomposition against one network, and the ablation of its three enhancements.

python -m benchmarks cdeeparch cifar100|uji|ablation DATA_FOLDER [--flops 1e8] [--examples 60000] [--seed 0]
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.sites import site_options
from benchmarks.timing import side_by_side, spread
from benchmarks.variations import running, searched, shown_error

SUPERCLASSES = 4
PAPERS = {"separation": 1, "late_pooling": True, "activations": "mixed"}
# name: (whether a context model routes, each network's share of the FLOPs, changes to the paper's network)
DECOMPOSITIONS = {
    "Full": (False, 1, {}),
    "decomposed, per network": (True, 1, {}),
    "decomposed, per path": (True, 0.5, {}),
}
ABLATIONS = {
    "all three": (False, 1, {}),
    "no separation": (False, 1, {"separation": "none"}),
    "no late pooling": (False, 1, {"late_pooling": False}),
    "ReLU only": (False, 1, {"activations": "relu"}),
    "ELU only": (False, 1, {"activations": "elu"}),
}


def first_superclasses(source: Path, out: Path) -> Path:
    arrays = dict(np.load(source))
    classes = np.unique(arrays["y_train"][arrays["context_train"] < SUPERCLASSES])
    kept = {"class_names": arrays["class_names"][classes], "context_names": arrays["context_names"][:SUPERCLASSES]}
    for part in ("train", "test"):
        rows = arrays[f"context_{part}"] < SUPERCLASSES
        kept |= {f"{name}_{part}": arrays[f"{name}_{part}"][rows] for name in ("x", "context")}
        kept[f"y_{part}"] = np.searchsorted(classes, arrays[f"y_{part}"][rows])
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez(out, **kept)
    return out


def data_options(experiment: str, folder: Path, scratch: Path) -> dict[str, Any]:
    if experiment == "cifar100":
        return {"data": first_superclasses(folder / "cifar/cifar100.npz", scratch / "superclasses.npz")}
    return site_options("uji", folder) if experiment == "uji" else {"data": folder / "cifar/cifar10.npz"}


def main(experiment: str, folder: Path, flops: float, examples: int, seed: int, storage: Path) -> None:
    options, found = data_options(experiment, folder, storage.parent), {}
    for name, (routing, share, network) in (ABLATIONS if experiment == "ablation" else DECOMPOSITIONS).items():
        changes = {
            "backbones": {"cdeeparch": PAPERS | network | {"flops": share * flops}},
            "routing": routing,
            "compression": {"precisions": "float32"},
            "training": {"examples": examples, "most_flops": 1e15},
        }
        study = searched("cdeeparch", changes, storage, networks=1, seed=seed, **options)
        found[name] = study.standing().most_accurate, study
    times = side_by_side({name: running(*each, each[1].problem.data.test) for name, each in found.items()})

    def test_errors(name: str) -> np.ndarray:
        trial, scorer = found[name][0], found[name][1].judge.scorer
        return scorer.test_errors(scorer.tested(trial.network, trial.policy))

    for name, (trial, study) in found.items():
        change = test_errors(name) - test_errors(next(iter(found)))
        figures = (trial.calibration_error, trial.test_error, change.mean(), 1.96 * change.std() / len(change) ** 0.5)
        errors = "calibration {}, test {} ({} ± {} on the first)".format(*(shown_error(e, study) for e in figures))
        floors = f", {trial.test_zone_rate:.1%} floors" if trial.test_zone_rate else ""
        if trial.params["routed"]:
            routes = study.judge.scorer.outcomes(trial.network.final_tree, trial.network.targets, "test").routes
            floors += f", {np.mean(routes == study.setting.dataset.contexts[study.problem.data.test]):.1%} contexts"
        cost = f"{trial.flops:.2g} FLOPs, {trial.size_bytes / 1e6:.1f} MB, {spread(times[name])}"
        print(f"{name:27}{errors}{floors}; {cost}")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", choices=("cifar100", "uji", "ablation"))
    parser.add_argument("folder", type=Path, help="holds cifar/ and uji/")
    parser.add_argument("--flops", type=float, default=1e8)
    parser.add_argument("--examples", type=int, default=60_000, help="that each network learns from")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--storage", type=Path, default=Path("benchmarks/work/qlsearch.db"))
