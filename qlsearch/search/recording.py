"""Trials as Optuna stores them and its dashboard shows them."""

import re
import shlex
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from qlsearch.graph.precision import PRECISIONS
from qlsearch.policy.policy import METHODS
from qlsearch.search.attempts import Attempt
from qlsearch.search.blueprint import Params
from qlsearch.search.problem import Problem
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_use

RECORD = "qlsearch"  # the system attribute that holds the whole trial, so that one write records it
OBJECTIVES = ["calibration_error", "latency_ms"]

Choices = dict[str, tuple[Any, ...]]


def as_optuna(trial: Trial, problem: Problem, choices: Choices) -> FrozenTrial:
    figures = trial.model_dump(include={"test_error", "test_zone_rate", "flops", "size_bytes", "shares"})
    # As a list: the dashboard doesn't read the named constraints of Optuna 5.
    overshoots = list(problem.budgets.overshoots(trial.use(problem)).values())
    return _created(
        trial.params,
        choices,
        values=[trial.calibration_error, trial.latency_ms],
        user_attrs={"latency_p95_ms": trial.latency("p95"), **{k: v for k, v in figures.items() if v is not None}},
        system_attrs={RECORD: trial.model_dump(mode="json")} | ({"constraints": overshoots} if overshoots else {}),
    )


def unfinished(attempt: Attempt, choices: Choices) -> FrozenTrial:
    state = TrialState.FAIL if attempt.state == "failed" else TrialState.PRUNED
    return _created(attempt.params, choices, state=state, user_attrs={"reason": attempt.reason})


def add_note(storage: optuna.storages.BaseStorage, study_id: int, trial_id: int, text: str) -> None:
    """As `optuna_dashboard.save_note` stores it, which takes only a running trial."""
    storage.set_study_system_attr(study_id, f"dashboard:{trial_id}:note_str:0", text)
    storage.set_study_system_attr(study_id, f"dashboard:{trial_id}:note_ver", 1)


def note_for(trial: Trial, problem: Problem, study: str) -> str:
    command = f"qlsearch export --study {shlex.quote(study)} --trial {trial.number} --out bundle"
    error = problem.data.task.describe(trial.test_error)
    return f"Test error {error}; {describe_use(trial.use(problem))}. To export it:\n\n    {command}\n"


def _created(params: Params, choices: Choices, **fields: Any) -> FrozenTrial:
    distributions = {name: _distribution(name, value, choices) for name, value in params.items()}
    return optuna.trial.create_trial(params=params, distributions=distributions, **fields)


def _distribution(name: str, value: object, choices: Choices) -> BaseDistribution:
    """The same for a name throughout a study, as Optuna demands."""
    known = choices | {"precision": (*PRECISIONS, "mixed"), "method": METHODS}
    if isinstance(value, bool):
        return CategoricalDistribution((False, True))
    if (own := re.sub(r"^scout\d+\.", "", name)) in known:
        return CategoricalDistribution(known[own])
    return IntDistribution(0, 16) if isinstance(value, int) else FloatDistribution(0, 1)
