"""Of all the policies that a sweep scores, the handful worth timing or testing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from qlsearch.policy.pareto import non_dominated, thinned
from qlsearch.policy.policy import Method, Policy, answering_level
from qlsearch.policy.recommend import Groups, fastest_at_each_level
from qlsearch.policy.sweep import Cascade, Policies

Excess = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of errors over the reference's, beyond the tolerance

_GAIN_CREDIT = 0.4
_MOST_TO_WEIGH = 60


@dataclass(frozen=True)
class Option:
    policy: Policy
    error: float
    estimated_ms: float
    safety: float | None = None  # only for those picked to be tested


def best_options(
    cascades: dict[Method, Cascade],
    sweep: Callable[[Cascade], Policies],
    reference: np.ndarray,
    excess: Excess,
    groups: Groups,
    count: int,
) -> list[Option]:
    """The fastest at each level of safety against `reference`, safest first; then `count` along the front."""
    found: list[Option] = []
    weighed: list[Option] = []
    for method, cascade in cascades.items():
        plain = sweep(cascade)
        policies = [Policy(method=method, thresholds=row) for row in plain.thresholds.tolist()]
        found += map(Option, policies, plain.errors.tolist(), plain.costs.tolist(), strict=True)
        # Lucky wins over the reference make a policy look good and test badly, so a second sweep credits them less.
        change = cascade.errors - reference[:, None]
        wary = sweep(replace(cascade, errors=np.where(change > 0, change, _GAIN_CREDIT * change)))
        near = np.flatnonzero(excess(wary.errors / 3 + reference.mean(), np.array(reference.mean())) < 0)
        for index in near[:: len(near) // _MOST_TO_WEIGH + 1]:
            policy = Policy(method=method, thresholds=wary.thresholds[index].tolist())
            own = cascade.errors[np.arange(len(reference)), answering_level(cascade.doubts, policy.thresholds)]
            safety = groups.expected_safety(excess(own, reference), float(reference.mean() - own.mean()))
            weighed.append(Option(policy, float(own.mean()), float(wary.costs[index]), safety))

    points = np.array([[option.error, option.estimated_ms] for option in found]).reshape(-1, 2)
    front = non_dominated(points[:, 0], points[:, 1])
    along = [found[index] for index in front[thinned(points[front, 0], points[front, 1], count)]]
    safest = fastest_at_each_level([o.safety or 0 for o in weighed], [o.estimated_ms for o in weighed])
    return [*(weighed[index] for index in safest), *along]
