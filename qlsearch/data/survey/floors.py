"""Turns heights into floors."""

import numpy as np

from qlsearch.errors import InputError

_STOREY_AT_LEAST = 2.0  # metres; a phone is held at heights that differ by less


def find_levels(heights: np.ndarray) -> dict[str, float]:
    """Each floor's name and height. Floors count from 0, unless the heights are floor numbers already."""
    distinct = np.unique(heights[~np.isnan(heights)])
    steps = np.diff(distinct)
    if (distinct == distinct.round()).all() and (steps == 1).any():
        return {str(int(height)): height for height in distinct.tolist()}
    levels = np.split(distinct, np.flatnonzero(steps >= _STOREY_AT_LEAST) + 1)
    for level in levels:
        if level[-1] - level[0] > _STOREY_AT_LEAST:
            raise InputError(
                f"Heights run from {level[0]:g} to {level[-1]:g} m without a gap, so they don't give floors. Add a"
                " floor column, or leave the heights out with --column ignore=NAME."
            )
    return {str(number): round(float(level[0] + level[-1]) / 2, 3) for number, level in enumerate(levels)}


def floors_at(heights: np.ndarray, levels: dict[str, float]) -> np.ndarray:
    """The nearest floor. A height far from all of them is a floor of its own, which no prediction gets right."""
    names, known = list(levels), np.array(list(levels.values()))
    reach = min(_STOREY_AT_LEAST * 0.75, np.diff(known).min(initial=np.inf) * 0.75)

    def floor_at(height: float) -> str | None:
        if np.isnan(height):
            return None
        distances = np.abs(known - height)
        return names[distances.argmin()] if distances.min() <= reach else f"height {height:.0f}"

    distinct, index = np.unique(heights, return_inverse=True)
    return np.array([floor_at(height) for height in distinct], dtype=object)[index]
