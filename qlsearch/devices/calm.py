"""Waiting out the seconds in which a machine runs slowly.

Another guest or program can halve a core's speed for several seconds. Every reading in such a spell is slow alike, so
their spread doesn't show it. A fixed piece of work does.
"""

import time
import timeit
from collections.abc import Callable
from statistics import median
from typing import TypeVar

import numpy as np

T = TypeVar("T")

_SLOW = 1.25  # against the fastest that the fixed work has run
_PATIENCE_SECONDS, _PATIENCE_SHARE = 2.0, 0.1  # of the time so far: a machine may stay slow for good
_MATRIX = np.ones((56, 56), np.float32)  # small enough for BLAS to use one thread


def fixed_work_seconds() -> float:
    return median(timeit.repeat(lambda: _MATRIX @ _MATRIX, number=20, repeat=15))


class Calm:
    def __init__(
        self, gauge: Callable[[], float] = fixed_work_seconds, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._gauge, self._clock = gauge, clock
        self._fastest, self._began, self._lost = gauge(), clock(), 0.0

    def during(self, take: Callable[[], T]) -> T:
        """What `take` gives when the machine is at full speed before and after it, or once patience has run out."""
        while self._is_patient():
            start = self._clock()
            if self._is_calm():
                taken = take()
                if self._is_calm():
                    return taken
            self._lost += self._clock() - start
        return take()

    def _is_calm(self) -> bool:
        seconds = self._gauge()
        self._fastest = min(self._fastest, seconds)
        return seconds <= _SLOW * self._fastest

    def _is_patient(self) -> bool:
        return self._lost < _PATIENCE_SECONDS + _PATIENCE_SHARE * (self._clock() - self._began)
