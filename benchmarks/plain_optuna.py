"""The search that a user would write: each Optuna trial samples everything, then trains, converts and times it.

It draws from the same space, and calls the same Keras training loop, converter and timer, so only the way of searching
differs: no cache between trials, no short first rounds, and thresholds from the sampler.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import optuna

from benchmarks.variations import assessor_of, built
from qlsearch.bundle.tree import level_count
from qlsearch.graph.sketch import ShapeError
from qlsearch.policy.policy import Policy
from qlsearch.search.blueprint import Network, Params
from qlsearch.search.choices import Chooser, choose_additions, choose_backbone
from qlsearch.search.combining import with_scouts
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.search.worker.client import JobError, OutOfTimeError, Worker

EFFORTS = (1, 2, 4)  # the length of a training, in first rounds of the space


class _Prefixed:
    """Gives a scout's parameters names of their own."""

    def __init__(self, trial: optuna.Trial, prefix: str) -> None:
        self.trial, self.prefix = trial, prefix

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        return self.trial.suggest_categorical(self.prefix + name, choices)


def plain_trials(study: Study, seconds: float) -> Iterator[Trial]:
    """`study` only lends its data and space."""
    problem, assessor = study.problem, assessor_of(study)
    deadline = time.monotonic() + seconds
    sampler = optuna.samplers.TPESampler(seed=problem.seed)
    plain = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)

    def trained(asked: optuna.Trial, prefix: str, fixed: Params) -> Network:
        choose = Chooser(_Prefixed(asked, prefix), fixed)
        choose_backbone(choose, problem)
        choose_additions(choose, problem)
        choose("effort", EFFORTS)
        choose("precision", problem.space.compression.precisions)
        return built(choose.params, study, worker, 1000 + asked.number, deadline)  # its own seed misses the cache

    def objective(asked: optuna.Trial) -> Trial:
        main = trained(asked, "", {})
        shared = {"heads": 0} | {name: main.params[name] for name in main.params.keys() & {"places"}}
        count = asked.suggest_int("scouts", 0, problem.space.exits.scouts)
        network = with_scouts(main, tuple(trained(asked, f"scout{number}.", shared) for number in range(count)))
        thresholds = [asked.suggest_float(f"threshold{level}", 0, 1) for level in range(level_count(network.tree))]
        method = asked.suggest_categorical("method", problem.space.exits.methods)
        return assessor.trial(network, Policy(method=method, thresholds=thresholds))

    with Worker() as worker:
        while time.monotonic() < deadline:
            asked = plain.ask()
            try:
                trial = objective(asked)
            except ShapeError, JobError:
                plain.tell(asked, state=optuna.trial.TrialState.FAIL)
            except OutOfTimeError:
                return
            else:
                plain.tell(asked, [trial.calibration_error, trial.latency_ms])
                yield trial
