"""Groups of near-copies, and dealing whole groups into parts.

Scans come in bursts. A random split of rows puts a scan's twin in training, and reports a fraction of the real error.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qlsearch.data.places import in_space, spacing
from qlsearch.data.samples import Samples
from qlsearch.data.targets import Truth

FEWEST_POINTS = 40  # with fewer, each is a landmark that the model must have seen, so bursts are held out instead
BURST_GAP_SECONDS = 60
BLOCKS_PER_CLASS = 10


def find_groups(samples: Samples, truth: Truth, has_positions: bool) -> tuple[np.ndarray, np.ndarray, str]:
    """Each row's group, the stratum that must keep a group in training, and what a group is."""
    if has_positions:
        points, point_of = np.unique(in_space(truth.positions, truth.zones), axis=0, return_inverse=True)
        if len(points) < FEWEST_POINTS:
            groups, strata, unit = _bursts(samples, point_of), point_of, "bursts"
        elif len(samples) >= 2 * len(points):
            groups, strata, unit = point_of, truth.zones, "points"
        else:  # scanned while walking: the next scan has other coordinates, and is a near-copy all the same
            for side in np.array([4, 3, 2, 1]) * spacing(points):  # smaller where a small site would have too few
                patch_of = np.unique(np.floor(points / side), axis=0, return_inverse=True)[1]
                if patch_of.max() + 1 >= FEWEST_POINTS:
                    break
            groups, strata, unit = patch_of[point_of], truth.zones, "patches"
    elif samples.inputs.ndim <= 3:  # scans and sensor windows are recorded in runs
        groups, strata, unit = _bursts(samples, truth.labels), truth.labels, "bursts"
    else:
        groups, strata, unit = np.arange(len(samples)), truth.labels, "images"
    return _joined(groups, copies_in(samples.inputs), strata), strata, unit


def deal(groups: np.ndarray, strata: np.ndarray, shares: Sequence[float], seed: int, *, keep_first: bool) -> np.ndarray:
    """Each row's part, an index into `shares`. With `keep_first`, part 0 gets a group of every stratum."""
    _, first_rows, group_of, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(strata[first_rows[order]], kind="stable")]
    parts, owed, stratum = np.zeros(len(sizes), int), np.zeros(len(shares)), None
    for group in order:
        owed += np.multiply(shares, sizes[group])
        is_first, stratum = stratum != strata[first_rows[group]], strata[first_rows[group]]
        parts[group] = 0 if keep_first and is_first else owed.argmax()
        owed[parts[group]] -= sizes[group]
    return np.asarray(parts[group_of])


def copies_in(inputs: np.ndarray) -> np.ndarray:
    """A number for each row, equal where rows are."""
    return np.array([int.from_bytes(hashlib.sha256(row.tobytes()).digest()[:7]) for row in inputs], np.int64)


def _bursts(samples: Samples, classes: np.ndarray) -> np.ndarray:
    """Runs of one class by one phone without a pause or, where a class has few of those, blocks of adjacent rows."""
    times = np.zeros(len(samples)) if samples.times is None else np.nan_to_num(samples.times)
    phones = (
        np.zeros(len(samples), int) if samples.phones is None else np.unique(samples.phones, return_inverse=True)[1]
    )
    order = np.lexsort((times, phones, classes))
    groups = np.empty(len(samples), int)
    for rows in np.split(order, np.flatnonzero(np.diff(classes[order])) + 1):
        runs = np.r_[0, np.cumsum((np.diff(times[rows]) > BURST_GAP_SECONDS) | (np.diff(phones[rows]) != 0))]
        if runs[-1] < 2:
            runs = np.arange(len(rows)) * BLOCKS_PER_CLASS // len(rows)
        groups[rows] = rows[np.searchsorted(runs, runs)]  # named after its first row
    return groups


def _joined(groups: np.ndarray, copies: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Moves identical rows of a stratum into one group."""
    _, first_rows, copy_of = np.unique(
        np.column_stack([copies, strata]), axis=0, return_index=True, return_inverse=True
    )
    if len(first_rows) < 0.75 * len(groups):
        # With few signals, equal rows are everywhere, and merging through them would leave one group a class.
        return np.asarray(groups[first_rows[copy_of]])
    size = groups.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[first_rows[copy_of]])), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups])
