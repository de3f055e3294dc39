"""From a device's readings to one figure with its spread."""

from collections.abc import Callable, Sequence

import numpy as np

from qlsearch.devices.protocol import Device
from qlsearch.runtime.points import Json, forcing
from qlsearch.runtime.runner import Feed
from qlsearch.values import Frozen

NOISY = 0.05  # a spread above this share of the median is taken again
TRIES = 4

Forced = tuple[tuple[float, ...], int]  # thresholds and context


class Timing(Frozen):
    ms: float  # the median
    spread: float  # the interquartile range, in milliseconds


def measure(device: Device, model: bytes, feeds: Sequence[Feed]) -> list[Timing]:
    """Of several tries, the calmest. Its feeds were timed in turns, so they are comparable with each other."""
    tries: list[tuple[float, list[Timing]]] = []
    while len(tries) < TRIES and not (tries and tries[-1][0] <= NOISY):
        quartiles = (np.percentile(readings, [25, 50, 75]) for readings in device.time(model, feeds))
        timings = [Timing(ms=median, spread=high - low) for low, median, high in quartiles]
        tries.append((float(np.median([timing.spread / timing.ms for timing in timings])), timings))
    return min(tries, key=lambda found: found[0])[1]


def level_costs(
    paths: Sequence[Json], time: Callable[[Sequence[Forced]], list[Timing]]
) -> tuple[np.ndarray, np.ndarray]:
    """By branch and level: the time to get there with every exit off, and the time of the head there."""
    branches = sum(path["exit"] is None for path in paths)
    levels = len(paths) // branches - 1
    forced = []
    for index, path in enumerate(paths):
        # A head's time is what it adds to the very next path, where the noise of deeper stages doesn't hide it.
        for on in dict.fromkeys((-1, index % (levels + 1) - 1)):
            forced.append(forcing(path, [0.0 if level == on else -1.0 for level in range(levels)] * branches))
    times = np.reshape([timing.ms for timing in time(forced)], (branches, -1))
    leaving = times[:, [0, *range(1, 2 * levels, 2)]]
    heads = np.clip(times[:, 2::2] - leaving[:, 1:], 0.02 * leaving[:, :-1], 0.98 * leaving[:, :-1])
    return leaving - np.pad(heads, [(0, 0), (0, 1)]), heads
