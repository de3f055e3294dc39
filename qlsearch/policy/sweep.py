"""Scores every threshold vector at once, from each exit's cached outputs.

A policy's mean of any per-row quantity is its value at the first exit, plus what changes for the rows that pass
the first, the first two, and so on. Each of those sums is a cumulative histogram over binned uncertainty, so the
cost grows with the grid and not with grid x rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qlsearch.policy.pareto import hypervolume, non_dominated
from qlsearch.policy.policy import OFF

GRID_STEPS = 32
EXACT_GATES = 4  # the grid has GRID_STEPS ** gates cells, so no policy turns more on


@dataclass(frozen=True)
class Cascade:
    """What each row meets at each of `gates` exits, and at the end. Costs differ by row only under a router."""

    doubts: np.ndarray  # (rows, gates)
    errors: np.ndarray  # (rows, gates + 1)
    trunk_costs: np.ndarray  # (rows or 1, gates + 1): to get that far with every exit off
    head_costs: np.ndarray  # (rows or 1, gates)

    def costs(self, on: tuple[int, ...]) -> np.ndarray:
        """(rows, len(on) + 1): the cost of leaving at each exit that is on, and at the end."""
        heads = np.cumsum(self.head_costs[:, list(on)], axis=1)
        costs = self.trunk_costs[:, [*on, -1]] + np.column_stack([heads, heads[:, -1]])
        return np.broadcast_to(costs, (len(self.doubts), len(on) + 1))


@dataclass(frozen=True)
class Limit:
    """The budgets, as the sweep can check them."""

    cost: float = np.inf
    share_over: float | None = 0.05  # of rows that may cost more; None bounds the mean
    allows: Callable[[tuple[int, ...]], bool] = lambda on: True  # whether these exits fit the other budgets


@dataclass(frozen=True)
class Policies:
    thresholds: np.ndarray  # (policies, gates)
    errors: np.ndarray
    costs: np.ndarray

    def front(self) -> Policies:
        kept = non_dominated(self.errors, self.costs)
        return Policies(self.thresholds[kept], self.errors[kept], self.costs[kept])


def sweep(
    cascade: Cascade,
    limit: Limit = Limit(),
    bounds: tuple[float, float] = (0.0, 1.0),
    steps: int = GRID_STEPS,
) -> Policies:
    """The non-dominated policies within `limit` that have at least one exit on, cheapest first."""
    gates = cascade.doubts.shape[1]
    grids = [threshold_grid(doubts, bounds, steps) for doubts in cascade.doubts.T]
    usable = range(gates) if gates <= EXACT_GATES else _most_useful_gates(cascade, limit, bounds)
    return _merged([_sweep_exits(cascade, on, grids, limit) for on in _subsets(list(usable))])


def threshold_grid(doubts: np.ndarray, bounds: tuple[float, float], steps: int) -> np.ndarray:
    """Quantiles, each halfway between two seen values, so that rounding on another CPU moves no seen row across."""
    seen = np.unique(doubts)
    between = np.r_[(seen[1:] + seen[:-1]) / 2, 1.0]
    # Denser towards the top: when nine rows in ten leave, the last few decide both error and latency.
    shares = 1 - np.linspace(1, 0, steps + 1)[1:] ** 1.5
    chosen = between[np.searchsorted(seen, np.quantile(doubts, shares, method="lower"))]
    return np.unique(np.clip(chosen, *bounds).astype(np.float32))


def grid_means(doubts: np.ndarray, values: np.ndarray, grids: list[np.ndarray]) -> np.ndarray:
    """The mean over rows of `values` (rows, gates + 1) at the exit that answers, for every cell of the grid."""
    means = np.array(values[:, 0].mean())
    cells = np.zeros(len(doubts), np.intp)
    for gate, grid in enumerate(grids):
        # Counted from the top, so that a forward sum gathers the rows whose doubt is above a threshold.
        cells = cells * (len(grid) + 1) + len(grid) - np.searchsorted(grid, doubts[:, gate])
        shape = [len(g) + 1 for g in grids[: gate + 1]]
        change = (values[:, gate + 1] - values[:, gate]) / len(doubts)
        sums = np.bincount(cells, change, int(np.prod(shape))).reshape(shape)
        for axis in range(gate + 1):
            np.cumsum(sums, axis=axis, out=sums)
        means = means[..., None] + sums[(slice(-2, None, -1),) * (gate + 1)]
    return means


def _sweep_exits(cascade: Cascade, on: tuple[int, ...], all_grids: list[np.ndarray], limit: Limit) -> Policies:
    grids, doubts, row_costs = [all_grids[gate] for gate in on], cascade.doubts[:, list(on)], cascade.costs(on)
    errors = grid_means(doubts, cascade.errors[:, [*on, -1]], grids).ravel()
    costs = grid_means(doubts, row_costs, grids).ravel()
    if not limit.allows(on):
        errors[:] = np.inf
    elif row_costs.max() > limit.cost:
        if limit.share_over is None:
            errors[costs > limit.cost] = np.inf
        else:
            over = grid_means(doubts, (row_costs > limit.cost).astype(float), grids).ravel()
            errors[over > limit.share_over + 1e-9] = np.inf
    cells = _contenders(errors, costs)
    thresholds = np.full((len(cells), len(all_grids)), OFF, np.float32)
    for gate, grid, steps in zip(on, grids, np.unravel_index(cells, [len(grid) for grid in grids]), strict=True):
        thresholds[:, gate] = grid[steps]
    # Sums taken in another order differ in their last bits, which must not tell equal policies apart.
    return Policies(thresholds, errors[cells].round(10), costs[cells].round(10)).front()


def _contenders(errors: np.ndarray, costs: np.ndarray, bands: int = 1024) -> np.ndarray:
    """Drops, without sorting, the cells that a cell in a cheaper band of cost beats."""
    band = ((costs - costs.min()) * ((bands - 1) / (np.ptp(costs) or 1))).astype(np.intp)
    best = np.full(bands + 1, np.inf)
    np.minimum.at(best[1:], band, errors)
    return np.flatnonzero(errors < np.minimum.accumulate(best)[band])


def _most_useful_gates(cascade: Cascade, limit: Limit, bounds: tuple[float, float]) -> list[int]:
    """Adds, one at a time, the gate that most enlarges the front on a coarse grid."""
    grids = [threshold_grid(doubts, bounds, 8) for doubts in cascade.doubts.T]
    worst = cascade.errors.mean(axis=0).max() + 1e-9, (cascade.trunk_costs.max() + cascade.head_costs.sum(1).max())
    chosen: list[int] = []

    def area(gate: int) -> float:
        found = _merged([_sweep_exits(cascade, on, grids, limit) for on in _subsets(sorted([*chosen, gate]))])
        return hypervolume(found.errors, found.costs, *worst)

    while len(chosen) < EXACT_GATES:
        chosen.append(max((gate for gate in range(len(grids)) if gate not in chosen), key=area))
    return sorted(chosen)


def _subsets(gates: list[int]) -> Iterator[tuple[int, ...]]:
    for size in range(1, len(gates) + 1):
        yield from combinations(gates, size)


def _merged(parts: list[Policies]) -> Policies:
    columns = zip(*((part.thresholds, part.errors, part.costs) for part in parts), strict=True)
    return Policies(*map(np.concatenate, columns)).front()
