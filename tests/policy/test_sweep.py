import itertools
import tracemalloc

import numpy as np
import pytest

from qlsearch.policy.pareto import non_dominated, thinned
from qlsearch.policy.policy import OFF
from qlsearch.policy.sweep import Cascade, Limit, sweep, threshold_grid


def random_cascade(random, rows, gates, routed=False):
    doubts = random.random((rows, gates)).round(random.integers(1, 4)).astype(np.float32)  # rounded, so that some tie
    errors = random.random((rows, gates + 1)) < np.column_stack([doubts, np.full(rows, 0.15)])
    costs = rows if routed else 1
    trunks = np.cumsum(random.random((costs, gates + 1)), axis=1)
    return Cascade(doubts, errors * random.random(errors.shape), trunks, random.random((costs, gates)) / 4)


def walked(cascade, thresholds):
    """Each row's error and cost, by the rule in words."""
    outcomes = []
    for row, doubts in enumerate(cascade.doubts):
        trunks, heads = (each[row % len(each)] for each in (cascade.trunk_costs, cascade.head_costs))
        spent, level = 0.0, len(thresholds)
        for gate, threshold in enumerate(thresholds):
            if threshold >= 0:
                spent += heads[gate]
                if doubts[gate] <= threshold:
                    level = gate
                    break
        outcomes.append((cascade.errors[row, level], spent + trunks[level]))
    return np.array(outcomes).T


def keeps(limit, costs):
    return costs.mean() <= limit.cost if limit.share_over is None else np.mean(costs > limit.cost) <= limit.share_over


@pytest.mark.parametrize("seed", range(24))
def test_the_sweep_finds_the_front_of_a_brute_force_loop(seed):
    random, gates = np.random.default_rng(seed), 1 + seed % 4
    cascade = random_cascade(random, 40, gates, routed=seed % 3 == 0)
    bound = float(np.median(cascade.trunk_costs))
    limit = [Limit(), Limit(bound, None), Limit(bound, 0.25), Limit(bound, 0.0)][seed // 4 % 4]
    grids = [[OFF, *threshold_grid(doubts, (0.1, 0.9), 4)] for doubts in cascade.doubts.T]
    everything = (walked(cascade, each) for each in itertools.product(*grids) if max(each) >= 0)
    points = np.array([(e.mean(), c.mean()) for e, c in everything if keeps(limit, c)]).reshape(-1, 2).round(10)
    front = {tuple(p) for p in points if not np.any(np.all(points <= p, axis=1) & np.any(points < p, axis=1))}

    found = sweep(cascade, limit, (0.1, 0.9), steps=4)

    expected = np.array(sorted(front, reverse=True)).reshape(-1, 2)
    np.testing.assert_allclose(np.column_stack([found.errors, found.costs]), expected, atol=1e-9)
    for thresholds, error, cost in zip(found.thresholds, found.errors, found.costs, strict=True):
        assert walked(cascade, thresholds).mean(axis=1) == pytest.approx([error, cost])


def test_eight_exits_take_little_memory_and_are_scored_truly():
    cascade = random_cascade(np.random.default_rng(0), 500, 8)
    tracemalloc.start()
    found = sweep(cascade)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert walked(cascade, found.thresholds[-1]).mean(axis=1) == pytest.approx([found.errors[-1], found.costs[-1]])


def test_thinning_keeps_both_ends_and_the_knee():
    errors, costs = np.array([9, 8.9, 2, 1.9, 1.8, 1]), np.array([1, 2, 3, 40, 50, 100])
    assert non_dominated(errors, costs).tolist() == list(range(6))
    assert thinned(errors, costs, 3).tolist() == [0, 2, 5]
