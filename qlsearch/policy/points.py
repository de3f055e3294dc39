"""A file's operating points: the thresholds that an app may choose between, and which of them keep accuracy."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

import numpy as np

from qlsearch.data.targets import Truth
from qlsearch.data.tasks import Task
from qlsearch.policy.options import best_options
from qlsearch.policy.outcomes import Outcomes, shares_of
from qlsearch.policy.policy import OFF, Policy
from qlsearch.policy.recommend import Groups
from qlsearch.policy.sweep import Cascade, sweep

POINTS_ALONG_FRONT = 8


@dataclass(frozen=True)
class Evidence:
    """Calibration rows: first those that rank, then those that confirm."""

    outcomes: Outcomes
    truth: Truth
    rank: Groups
    confirm: Groups
    task: Task
    max_drop: float
    reference: np.ndarray | None = None  # its errors; by default, those of the last answer


@dataclass(frozen=True)
class Point:
    policy: Policy
    shares: tuple[float, ...]
    error: float
    ms: float
    keeps_accuracy: bool


def operating_points(
    evidence: Evidence, own: Policy, trunks: np.ndarray, heads: np.ndarray, promised_ms: float | None = None
) -> list[Point]:
    """Fastest first, `own` among them. `trunks` and `heads` are times by branch and level.

    No point faster than `promised_ms` counts as keeping accuracy. By default a fixed sequence of tests sets it.
    """
    outcomes, ranked = evidence.outcomes, len(evidence.rank.of_row)
    rows, routes = np.arange(len(evidence.truth)), outcomes.routes
    errors = np.column_stack([evidence.task.search_errors(level, evidence.truth) for level in outcomes.levels])
    reference = errors[:, -1] if evidence.reference is None else evidence.reference
    excess = partial(evidence.task.excess, max_drop=evidence.max_drop)

    def point(policy: Policy) -> Point:
        answers = outcomes.under(policy)
        level = answers["exit"] % len(outcomes.levels)
        heads_run = np.cumsum(np.pad(heads * (np.array(policy.thresholds) >= 0), [(0, 0), (0, 1)]), axis=1)
        own_errors = errors[rows, level]
        losses = excess(own_errors, reference)
        keeps = np.array_equal(own_errors, reference) or (
            losses[:ranked].mean() < 0 and evidence.confirm.keeps_promise(losses[ranked:])
        )
        ms = float((trunks + heads_run)[routes, level].mean())
        return Point(policy, shares_of(answers, trunks.size), float(own_errors[:ranked].mean()), ms, bool(keeps))

    options = []
    if own.thresholds:
        doubts = outcomes.doubts(own.method)[:ranked]
        cascade = Cascade(doubts, errors[:ranked], trunks[routes[:ranked]], heads[routes[:ranked]])
        options = best_options(
            {own.method: cascade}, sweep, reference[:ranked], excess, evidence.rank, POINTS_ALONG_FRONT
        )
    all_off = Policy(method=own.method, thresholds=(OFF,) * len(own.thresholds))
    points = {policy: point(policy) for policy in (own, all_off, *(option.policy for option in options))}
    if promised_ms is None:
        steps = (points[option.policy] for option in options if option.safety is not None)
        promised_ms = min(step.ms for step in (points[all_off], *takewhile(lambda step: step.keeps_accuracy, steps)))
    marked = (p if p.ms >= promised_ms * (1 - 1e-6) else replace(p, keeps_accuracy=False) for p in points.values())
    return sorted(marked, key=lambda each: each.ms)
