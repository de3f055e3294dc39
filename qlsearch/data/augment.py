"""Random changes to training inputs that mimic what the field will bring."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from qlsearch.data.samples import NOT_HEARD

Augmentation = Literal["none", "scans", "shift", "shift_flip"]

DROPPED_APS = 0.4  # at most: each scan draws its own share
GAIN_DB = 4.0
SLOPE = 0.12
NOISE_DB = 2.5
_PIVOT_DBM = -75.0


def perturb_scans(scans: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Another phone on another day: lost APs, another gain and slope, and noise. Only heard cells cost time."""
    rows, columns = np.divmod(np.flatnonzero(scans > NOT_HEARD), scans.shape[1])
    gain, slope = random.normal(0, GAIN_DB, len(scans)), random.normal(1, SLOPE, len(scans))
    signals = (scans[rows, columns] - _PIVOT_DBM) * slope[rows] + _PIVOT_DBM + gain[rows]
    signals += random.normal(0, NOISE_DB, len(rows))
    # A phone that hears a handful of APs rarely misses one, and each of them carries much of the answer.
    heard = np.bincount(rows, minlength=len(scans))
    dropped_share = random.uniform(0, DROPPED_APS, len(scans)) * np.clip((heard - 2) / 10, 0, 1)
    signals[random.random(len(rows)) < dropped_share[rows]] = NOT_HEARD
    changed = np.full_like(scans, NOT_HEARD)
    changed[rows, columns] = np.maximum(signals, NOT_HEARD)
    return changed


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
