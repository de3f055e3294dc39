"""Fronts in two objectives, both minimised."""

import moocore
import numpy as np


def non_dominated(errors: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Indices of the points that no other beats, cheapest first. Of equal points, only the first."""
    if len(errors) == 0:
        return np.zeros(0, int)
    order = np.lexsort((errors, costs))
    sorted_errors = np.asarray(errors)[order]
    return order[np.r_[True, sorted_errors[1:] < np.minimum.accumulate(sorted_errors)[:-1]]]


def hypervolume(errors: np.ndarray, costs: np.ndarray, worst_error: float, worst_cost: float) -> float:
    """The area that the points dominate, over error and the logarithm of cost."""
    points = np.column_stack([errors, np.log(costs)])
    return float(moocore.hypervolume(points, ref=[worst_error, np.log(worst_cost)])) if len(points) else 0.0


def thinned(errors: np.ndarray, costs: np.ndarray, count: int) -> np.ndarray:
    """Of a front, cheapest first: both ends, then whichever points add the most area, up to `count`."""
    if len(errors) <= count:
        return np.arange(len(errors))
    log_costs = np.log(costs)
    kept = np.array([0, len(errors) - 1])
    for _ in range(count - 2):
        right = np.searchsorted(kept, np.arange(len(errors))).clip(1, len(kept) - 1)
        gains = (errors[kept[right - 1]] - errors) * (log_costs[kept[right]] - log_costs)
        kept = np.union1d(kept, gains.argmax())
    return kept
