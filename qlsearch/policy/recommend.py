"""Which policy may be said to lose no accuracy.

Each candidate is compared with the reference row by row. Its *excess* is the loss beyond the tolerance, so the promise
is that the mean excess is below zero. One half of calibration picks a few candidates and orders them, safest first.
The other half tests them in that order and stops at the first failure, which keeps the chance of a false promise at
that of a single test however many trials the search looked at.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

CONFIDENCE = 0.9
# Standard errors of room, on the first half, that the successive candidates must have.
SURE = 4.0
SAFETY_LEVELS = (5.0, SURE, 3.0, 2.3, 1.7, 1.2, 0.6, 0.0)
NEEDED_SAFETY = NormalDist().inv_cdf(CONFIDENCE)
_RESAMPLES = 2000
_MOST_LUCK = 2.0  # standard errors
# One imagined loss (a wrong class, or a metre): on few rows, seeing no loss at all is weak evidence of none.
_IMAGINED_LOSS = 1.0


class Groups:
    """Rows that are near-copies count as one observation."""

    def __init__(self, groups: np.ndarray) -> None:
        _, self.of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.sizes = np.r_[sizes, 1]

    def safety(self, excess: np.ndarray) -> float:
        """How many standard errors the mean excess lies below zero."""
        sums = self._sums(excess)
        mean = sums.sum() / self.sizes.sum()
        return float(-mean * self.sizes.sum() / (np.linalg.norm(sums - mean * self.sizes) + 1e-12))

    def expected_safety(self, excess: np.ndarray, gain: float) -> float:
        """For ordering the tests. A mean `gain` on the reference may be luck, which the other half won't repeat."""
        seen = self.safety(excess)
        return max(self.safety(excess + gain), seen - _MOST_LUCK) if gain > 0 else seen

    def keeps_promise(self, excess: np.ndarray) -> bool:
        return bool(np.quantile(self._resampled(self._sums(excess), self.sizes), CONFIDENCE) < 0)

    def interval(self, values: np.ndarray) -> tuple[float, float]:
        """A 95% confidence interval of the mean."""
        low, high = np.quantile(self._resampled(np.bincount(self.of_row, values), self.sizes[:-1]), [0.025, 0.975])
        return float(low), float(high)

    def _sums(self, excess: np.ndarray) -> np.ndarray:
        return np.r_[np.bincount(self.of_row, excess), _IMAGINED_LOSS]

    def _resampled(self, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        # Equal groups are drawn together, and most groups of a classifier are equal.
        kinds, counts = np.unique(np.column_stack([sums, sizes]), axis=0, return_counts=True)
        totals = np.random.default_rng(0).multinomial(len(sums), counts / len(sums), _RESAMPLES) @ kinds
        return np.asarray(totals[:, 0] / totals[:, 1])


def fastest_at_each_level(safeties: Sequence[float], costs: Sequence[float]) -> list[int]:
    """The order of testing: indices of ever faster and less safe candidates."""
    by_cost = np.argsort(costs, kind="stable").tolist()
    steps = (next((index for index in by_cost if safeties[index] >= level), None) for level in SAFETY_LEVELS)
    return list(dict.fromkeys(step for step in steps if step is not None))


def data_needed(safety: float) -> float | None:
    """How many times more data would let a candidate pass, if it is as good as it looks."""
    return max(1.5, 1.5 * (NEEDED_SAFETY / safety) ** 2) if safety > 0.1 else None
