"""Asks Optuna's TPE for parameters. It learns from one entry per network, so its study is rebuilt in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution

from qlsearch.search.blueprint import Params
from qlsearch.search.choices import Chooser

_INFORMED_TRIES = 8  # then at random: TPE keeps to what it knows, which may be exhausted or over budget
_TRIES = 300
_MOST_REPEATS = 30  # in a row, after which the choices count as exhausted


@dataclass(frozen=True)
class Observation:
    params: Params
    values: tuple[float, ...]  # minimised
    overshoot: float = 0.0


def proposals(
    choose: Callable[[Chooser], None],
    choices: dict[str, tuple[Any, ...]],
    seen: list[Observation],
    random: np.random.Generator,
    fixed: Callable[[], Params],
) -> Iterator[Params]:
    """Each keeps what `fixed` gives, and only the parameters that `choose` asks for."""
    seed = int(random.integers(2**31))
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=6, multivariate=False, constant_liar=False)
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * (len(seen[0].values) if seen else 1))
    for each in seen:
        params = {name: value for name, value in each.params.items() if value in choices.get(name, ())}
        distributions = {name: CategoricalDistribution(choices[name]) for name in params}
        fields = {"values": each.values, "constraints": {"budgets": each.overshoot}}
        study.add_trial(optuna.trial.create_trial(params=params, distributions=dict(distributions), **fields))  # type: ignore[arg-type]
    offered: list[Params] = []
    repeats = 0
    for number in range(_TRIES):
        if number == _INFORMED_TRIES:
            study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        chooser = Chooser(study.ask(), fixed())
        choose(chooser)
        repeats = repeats + 1 if chooser.chosen in offered else 0
        if repeats > _MOST_REPEATS:
            return
        if not repeats:
            offered.append(chooser.chosen)
            yield chooser.chosen
