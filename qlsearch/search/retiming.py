"""Timing the trials that matter again, at other moments.

A shared or throttled core can run at half its speed for many seconds, and readings taken then agree with each other.
Nothing makes a file run faster than it can, so a clearly faster timing replaces the first.
"""

import time
from collections import Counter, defaultdict

from qlsearch.search.assessing import Assessor
from qlsearch.search.standing import Standing
from qlsearch.search.trial import Trial

FURTHER_LOOKS = 3
_WORST_SLOWDOWN = 2.0


class Retiming:
    def __init__(self, assessor: Assessor) -> None:
        self.assessor = assessor
        self._looks: Counter[str] = Counter()

    def corrected(self, standing: Standing, seconds: float) -> list[Trial]:
        """The trials that proved faster, of as many as `seconds` allows."""
        end, named = time.monotonic() + seconds, {trial.key for trial in standing.portable + standing.steps}
        sharing: dict[str, list[Trial]] = defaultdict(list)  # a file and its open paths are timed once for all
        for trial in standing.trials:
            could_join = trial.calibration_error < standing.error_within(trial.latency_ms / _WORST_SLOWDOWN)
            if could_join or trial.key in named:
                sharing[self.assessor.meter.paths_key(trial.network, trial.policy)].append(trial)

        def turn(key: str) -> tuple[bool, int]:
            """Plain networks first, since their times decide what is trained and lined up."""
            return all(trial.exits and trial.key not in named for trial in sharing[key]), self._looks[key]

        found: list[Trial] = []
        for key in sorted((key for key in sharing if self._looks[key] < FURTHER_LOOKS), key=turn):
            if time.monotonic() > end:
                break
            self._looks[key] += 1
            if self.assessor.meter.proves_faster(sharing[key][0].network, sharing[key][0].policy):
                found += [self.assessor.trial(trial.network, trial.policy) for trial in sharing[key]]
        return found
