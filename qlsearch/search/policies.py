"""Sweeps a network's thresholds, and keeps the handful of policies worth timing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from qlsearch.bundle.tree import level_count, paths_of, reduced, stages_of
from qlsearch.policy.pareto import non_dominated, thinned
from qlsearch.policy.policy import Method, Policy, answering_level
from qlsearch.policy.recommend import fastest_at_each_level
from qlsearch.policy.sweep import Cascade, Limit, sweep
from qlsearch.search.blueprint import Network
from qlsearch.search.problem import Setting
from qlsearch.search.standing import Judge
from qlsearch.space.budget import Kind

Costs = Callable[[Method], tuple[np.ndarray, np.ndarray]]  # as `Meter.costs` gives them

_SHARE_OVER = {"mean": None, "p95": 0.045, "worst": 0.0}  # a little under 5%: half the rows are yet to be seen
_GAIN_CREDIT = 0.4
_MOST_TO_WEIGH = 60


@dataclass(frozen=True)
class Option:
    policy: Policy
    error: float
    estimated_ms: float
    safety: float | None = None  # only for those picked to be tested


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
    within_budgets: bool = True,
    steps: int = 32,
) -> list[Option]:
    """`count` along the front, and the fastest at each level of safety against `reference` or the last answer."""
    scorer, setting = judge.scorer, judge.scorer.setting
    outcomes = scorer.calibration(network)
    errors = np.column_stack([scorer.errors(level, "rank") for level in outcomes.levels])
    routes, rows = outcomes.routes[: len(errors)], np.arange(len(errors))
    reference = errors[:, -1] if reference is None else reference
    # Lucky wins over the reference make a policy look good and test badly, so a second sweep gives them less credit.
    change = errors - reference[:, None]
    wary = np.where(change > 0, change, _GAIN_CREDIT * change)
    limit = _limit(setting, network) if within_budgets else Limit()
    if level_count(network.tree) > 3:
        steps = min(steps, 16)

    found: list[Option] = []
    weighed: list[Option] = []
    for method in methods:
        trunks, heads = costs(method)
        doubts = outcomes.doubts(method)[: len(errors)]
        cascade = Cascade(doubts, errors, trunks[routes], heads[routes])
        plain, careful = (
            sweep(each, limit, setting.problem.space.exits.thresholds, steps)
            for each in (cascade, replace(cascade, errors=wary))
        )
        policies = [Policy(method=method, thresholds=row) for row in plain.thresholds.tolist()]
        found += map(Option, policies, plain.errors.tolist(), plain.costs.tolist())
        near = np.flatnonzero(judge.excess(careful.errors / 3 + reference.mean(), np.array(reference.mean())) < 0)
        for index in near[:: len(near) // _MOST_TO_WEIGH + 1]:
            policy = Policy(method=method, thresholds=careful.thresholds[index].tolist())
            own = errors[rows, answering_level(doubts, policy.thresholds)]
            safety = scorer.groups["rank"].safety(judge.excess(own, reference))
            weighed.append(Option(policy, float(own.mean()), float(careful.costs[index]), safety))

    points = np.array([[option.error, option.estimated_ms] for option in found]).reshape(-1, 2)
    front = non_dominated(*points.T)
    along = [found[index] for index in front[thinned(*points[front].T, count)]]
    safest = fastest_at_each_level([o.safety or 0 for o in weighed], [o.estimated_ms for o in weighed])
    return [*(weighed[index] for index in safest), *along]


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
