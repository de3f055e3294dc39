"""QuickLoc's analyses of one trial: depth (its section 4), thresholds (8.1) and combinations of exits (8.3, 8.5).

Whatever is chosen here is chosen on the half of calibration that ranks. Test errors are only reported.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from qlsearch.devices.protocol import NotMeasuredError
from qlsearch.policy.policy import METHODS, Policy
from qlsearch.policy.sweep import EXACT_GATES, Cascade, Limit, sweep
from qlsearch.reporting.variants import Figures, Variants, layer_count
from qlsearch.search.measuring import Meter
from qlsearch.search.standing import Judge, Standing
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_network

THRESHOLDS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)


def default_trial(standing: Standing) -> Trial:
    """The recommended one, or else of those with exits the fastest within the tolerance, or the most accurate."""
    recommended = standing.recommendation.trial
    gated = [t for t in standing.feasible if t.exits] or [t for t in standing.trials if t.exits]
    if recommended.exits or not gated:
        return recommended
    if tolerable := [t for t in gated if standing.judge.is_tolerable(t.calibration_error, standing.reference)]:
        return min(tolerable, key=lambda trial: trial.latency_ms)
    return min(gated, key=lambda trial: (trial.calibration_error, trial.latency_ms))


def depths(variants: Variants) -> list[Figures]:
    """The network without gates, ended at each exit in turn and then whole."""
    ends = [*range(variants.trial.exits), None]
    return [{"ends_at": None if end is None else end + 1} | variants.figures(end=end) for end in ends]


def trials_by_depth(standing: Standing, meter: Meter) -> Iterator[Figures]:
    """The most accurate trial without exits for each number of layers."""
    scorer, best = standing.judge.scorer, dict[int, Trial]()
    for trial in sorted(standing.trials, key=lambda trial: (trial.calibration_error, trial.latency_ms)):
        if not trial.exits:
            best.setdefault(layer_count(trial.network, scorer.setting.store), trial)
    for _, trial in sorted(best.items()):
        with suppress(NotMeasuredError):  # a timing kit holds only some of the files
            yield {"trial": trial.number, "network": describe_network(trial.params)} | Variants(
                trial, scorer, meter
            ).figures()


def sensitivity(variants: Variants) -> list[Figures]:
    """One threshold at every exit. Only the trial's own method has a timed file, so the others borrow its times."""
    trial = variants.trial
    return [
        {"method": method, "threshold": threshold, "estimated": method != trial.policy.method}
        | variants.scored(trial.network, Policy(method=method, thresholds=(threshold,) * trial.exits), trial.path_ms)
        for method in (METHODS if trial.exits else ())
        for threshold in THRESHOLDS
    ]


def exit_combinations(variants: Variants, judge: Judge) -> list[Figures]:
    """Each at its fastest thresholds within the tolerance of the network without exits, or at its most accurate."""
    levels = range(variants.trial.exits)
    sizes = range(len(levels) + 1) if len(levels) <= EXACT_GATES else (0, 1, len(levels))
    plain = np.array(variants.figures()["calibration_error"])
    rows = []
    for on in (on for size in sizes for on in combinations(levels, size)):
        thresholds = _best_thresholds(variants, on, judge, plain)
        figures = variants.figures(on, thresholds) | variants.footprint(on, thresholds)
        is_tolerable = bool(judge.excess(np.array(figures["calibration_error"]), plain) <= 0)
        policy = {"exits": [level + 1 for level in on], "thresholds": thresholds, "within_tolerance": is_tolerable}
        rows.append(policy | figures)
    return rows


def _best_thresholds(variants: Variants, on: tuple[int, ...], judge: Judge, plain: np.ndarray) -> list[float]:
    trial, scorer = variants.trial, variants.scorer
    if not 0 < len(on) <= EXACT_GATES:
        return [trial.policy.thresholds[level] for level in on]
    outcomes, (trunks, heads) = scorer.calibration(variants.network(on)), variants.costs
    errors = np.column_stack([scorer.errors(level, "rank") for level in outcomes.levels])
    routes, doubts = outcomes.routes[: len(errors)], outcomes.doubts(trial.policy.method)[: len(errors)]
    cascade = Cascade(doubts, errors, trunks[:, [*on, -1]][routes], heads[:, list(on)][routes])
    all_on = Limit(allows=lambda gates: len(gates) == len(on))
    found = sweep(cascade, all_on, scorer.setting.problem.space.exits.thresholds)
    tolerable = np.flatnonzero(judge.excess(found.errors, plain) <= 0)
    return list(found.thresholds[tolerable[0] if len(tolerable) else -1].tolist())
