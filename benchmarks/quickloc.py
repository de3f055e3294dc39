"""What QuickLoc's own two exits save at no loss of accuracy, alone and then in int8.

python -m benchmarks quickloc quickloc|dscp|floor-cnn uji|csu DATA_FOLDER [--examples 40000] [--rounds 2]
"""

import argparse
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.sites import SITES, site_options
from benchmarks.timing import side_by_side, spread
from benchmarks.variations import assessor_of, built, running, searched, shown_error
from qlsearch.bundle.tree import reduced
from qlsearch.policy.outcomes import shares_of
from qlsearch.policy.policy import METHODS, Policy
from qlsearch.search.assessing import Assessor
from qlsearch.search.attempts import read_attempts
from qlsearch.search.blueprint import Network
from qlsearch.search.policies import options_of
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.search.worker.client import Worker


def in_both_precisions(study: Study) -> dict[tuple[int, str], Network]:
    """By round. The search converts a network again only where that may pay."""
    attempts = [attempt for attempt in read_attempts(study.database, study.problem) if attempt.network]
    found = {(attempt.round, attempt.precision): attempt.network for attempt in attempts}
    with Worker() as worker:
        for attempt, precision in product(attempts, ("float32", "int8")):
            if (attempt.round, precision) not in found:
                found[attempt.round, precision] = built(attempt.params | {"precision": precision}, study, worker)
    return dict(sorted(found.items()))


def without_exits(network: Network, assessor: Assessor) -> Trial:
    return assessor.trial(network.with_tree(reduced(network.tree), {}), Policy())


def fastest(networks: list[Network], is_enough: Callable[[float], bool], assessor: Assessor) -> Trial:
    """By calibration error. Where no policy is accurate enough, the most accurate."""
    options = [
        (option, network)
        for network in networks
        for option in options_of(network, assessor.judge, assessor.costs(network), None, methods=METHODS, count=1000)
    ]
    best, network = min(options, key=lambda o: (0, o[0].estimated_ms) if is_enough(o[0].error) else (1, o[0].error))
    return assessor.trial(network, best.policy)


def main(preset: str, site: str, folder: Path, examples: int, rounds: int, storage: Path) -> None:
    changes = {"training": {"examples": examples, "most_flops": 1e15, "rounds": rounds}}
    study = searched(preset, changes, storage, networks=rounds, **site_options(site, folder))
    assessor = assessor_of(study)
    networks = {key: assessor.scorer.tempered(network) for key, network in in_both_precisions(study).items()}
    by_round = {
        r: without_exits(network, assessor) for (r, precision), network in networks.items() if precision == "float32"
    }
    errors = (shown_error(trial.calibration_error, study) for trial in by_round.values())
    print(f"{preset} on {site}. Calibration error without exits, by round: {', '.join(errors)}")

    baseline = min(by_round.values(), key=lambda trial: trial.calibration_error)
    bars = {
        "no loss": lambda error: error <= baseline.calibration_error + 1e-5,  # rounding
        "default tolerance": lambda error: study.judge.is_tolerable(error, baseline),
    }
    trials = {"baseline": baseline, "int8 alone": without_exits(networks[baseline.params["round"], "int8"], assessor)}
    for precision in ("float32", "int8"):
        alike = [network for (_, own), network in networks.items() if own == precision]
        trials |= {f"{precision}, {name}": fastest(alike, bar, assessor) for name, bar in bars.items()}
    times = side_by_side({name: running(t, study, study.problem.data.test) for name, t in trials.items()})
    for name, trial in trials.items():
        saved = np.median(1 - times[name] / times["baseline"])
        errors = (shown_error(error, study) for error in (trial.calibration_error, trial.test_error))
        tested = shares_of(assessor.scorer.tested(trial.network, trial.policy), len(trial.shares))
        shares = " then ".join("/".join(f"{share:.0%}" for share in each) for each in (trial.shares, tested))
        print(f"{name:28}calibration {', test '.join(errors):24}{spread(times[name]):28}saves {saved:4.0%}  {shares}")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("preset", choices=("quickloc", "dscp", "floor-cnn"))
    parser.add_argument("site", choices=SITES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--examples", type=int, default=40_000, help="in the first round")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--storage", type=Path, default=Path("benchmarks/work/qlsearch.db"))
