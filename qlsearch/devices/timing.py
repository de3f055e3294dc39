"""From a device's readings to one figure with its spread."""

from collections.abc import Sequence

import numpy as np

from qlsearch.devices.protocol import Device
from qlsearch.runtime.runner import Feed
from qlsearch.values import Frozen

NOISY = 0.05  # a spread above this share of the median is taken again
TRIES = 4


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
