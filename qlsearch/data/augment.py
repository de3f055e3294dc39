"""Random changes to training inputs that mimic what the field will bring."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from qlsearch.data.samples import NOT_HEARD

Augmentation = Literal["none", "scans", "shift", "shift_flip"]

DROPPED_APS = 0.4  # at most: each scan draws its own share
STRAY_APS = 0.12  # for each one heard
GAIN_DB = 7.0
SLOPE = 0.2
NOISE_DB = 2.5
_PIVOT_DBM = -75.0


def perturb_scans(scans: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Another phone on another day: lost and stray APs, another gain and slope, noise. Only heard cells cost time."""
    rows, columns = np.divmod(np.flatnonzero(scans > NOT_HEARD), scans.shape[1])
    gain, slope = random.normal(0, GAIN_DB, len(scans)), random.normal(1, SLOPE, len(scans))
    signals = (scans[rows, columns] - _PIVOT_DBM) * slope[rows] + _PIVOT_DBM + gain[rows]
    signals += random.normal(0, NOISE_DB, len(rows))
    # A phone that hears a handful of APs rarely misses one, and each of them carries much of the answer.
    plenty = np.clip((np.bincount(rows, minlength=len(scans)) - 2) / 10, 0, 1)
    kept = random.random(len(rows)) >= (random.uniform(0, DROPPED_APS, len(scans)) * plenty)[rows]
    # Hotspots and APs that have moved are heard where the survey never heard them, and as strongly as any other.
    strays = rows[random.random(len(rows)) < STRAY_APS * plenty[rows]]
    changed = np.full(scans.shape, NOT_HEARD, np.float32)
    changed[strays, random.integers(scans.shape[1], size=len(strays))] = random.choice(signals, len(strays))
    changed[rows[kept], columns[kept]] = signals[kept]
    return np.maximum(changed, NOT_HEARD, out=changed)


def scans_between(first: np.ndarray, second: np.ndarray, shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Scans that share of the way to `second`. An AP that only one of the two hears follows one of them, by lot."""
    cells = np.flatnonzero(np.maximum(first, second) > NOT_HEARD)
    near, far, share = first.take(cells), second.take(cells), shares[cells // first.shape[1]]
    share = np.where(np.minimum(near, far) > NOT_HEARD, share, random.random(len(cells)) < share)
    between = np.full(first.shape, NOT_HEARD, np.float32)
    between.put(cells, near + (far - near) * share)
    return between


def shift(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Moves each image or window by up to a twelfth of its size, repeating its edge."""
    sizes = inputs.shape[1:-1]
    reach = [max(1, round(size / 12)) for size in sizes]
    padded = np.pad(inputs, [(0, 0), *((most, most) for most in reach), (0, 0)], mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, inputs.shape[1:], axis=tuple(range(1, inputs.ndim)))
    return np.asarray(
        windows[np.arange(len(inputs)), *(random.integers(0, 2 * most + 1, len(inputs)) for most in reach), 0]
    )


def shift_and_flip(images: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shifted = shift(images, random)
    flipped = random.random(len(images)) < 0.5
    shifted[flipped] = shifted[flipped, :, ::-1]
    return shifted


AUGMENTATIONS: dict[Augmentation, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "none": lambda inputs, _: inputs,
    "scans": perturb_scans,
    "shift": shift,
    "shift_flip": shift_and_flip,
}
