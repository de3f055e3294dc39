"""Sweeps a network's thresholds within a study's budgets."""

from collections.abc import Callable
from functools import partial

import numpy as np

from qlsearch.bundle.tree import level_count, paths_of, reduced, stages_of
from qlsearch.policy.options import Option, best_options
from qlsearch.policy.policy import Method
from qlsearch.policy.sweep import Cascade, Limit, sweep
from qlsearch.search.blueprint import Network
from qlsearch.search.problem import Setting
from qlsearch.search.standing import Judge
from qlsearch.space.budget import Kind

Costs = Callable[[Method], tuple[np.ndarray, np.ndarray]]  # as `Meter.costs` gives them

_SHARE_OVER = {"mean": None, "p95": 0.045, "worst": 0.0}  # a little under 5%: half the rows are yet to be seen


def longest_flops(network: Network) -> int:
    every_exit_on = (0.0,) * len(paths_of(network.tree))
    return max(network.flops_of(path.stages_run(every_exit_on)) for path in paths_of(network.tree))


def options_of(
    network: Network,
    judge: Judge,
    costs: Costs,
    reference: np.ndarray | None,
    *,
    methods: tuple[Method, ...],
    count: int,
    steps: int = 32,
) -> list[Option]:
    """`count` along the front, and the fastest at each level of safety against `reference` or the last answer."""
    scorer, setting = judge.scorer, judge.scorer.setting
    outcomes = scorer.calibration(network)
    errors = np.column_stack([scorer.errors(level, "rank") for level in outcomes.levels])
    routes = outcomes.routes[: len(errors)]
    cascades = {
        method: Cascade(outcomes.doubts(method)[: len(errors)], errors, *(each[routes] for each in costs(method)))
        for method in methods
    }
    bounded = partial(
        sweep,
        limit=_limit(setting, network),
        bounds=setting.problem.space.exits.thresholds,
        steps=min(steps, 16) if level_count(network.tree) > 3 else steps,
    )
    reference = errors[:, -1] if reference is None else reference
    return best_options(cascades, bounded, reference, judge.excess, scorer.groups["rank"], count)


def _limit(setting: Setting, network: Network) -> Limit:
    problem = setting.problem
    limits = problem.budgets.limits

    def allows(on: tuple[int, ...]) -> bool:
        if not limits.keys() & {"flops", "size"}:
            return True
        smaller = network.with_tree(reduced(network.tree, on), {})
        size = sum(setting.store.existing("stages", key).stat().st_size for key in stages_of(smaller.tree))
        used: dict[Kind, float] = {"flops": longest_flops(smaller), "size": 0.95 * size}
        return max(problem.budgets.overshoots(used).values()) <= 0

    if "time" not in limits and "energy" in limits and problem.power_watts:
        return Limit(limits["energy"] / problem.power_watts, None, allows)
    return Limit(limits.get("time", np.inf), _SHARE_OVER[problem.budgets.time_on], allows)
