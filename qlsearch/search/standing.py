"""What a set of trials amounts to: the front, the reference and the recommendation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qlsearch.policy.pareto import hypervolume, non_dominated
from qlsearch.policy.recommend import SAFETY_LEVELS, SURE, data_needed, fastest_at_each_level
from qlsearch.search.problem import Preferences
from qlsearch.search.scoring import Half, Scorer
from qlsearch.search.trial import Trial

_SAME_ERROR = 0.0025  # about what another precision changes
_TIMING_SLACK = 0.97  # an estimate must promise at least this much before the file is linked and timed


@dataclass(frozen=True)
class Recommendation:
    trial: Trial
    passed: bool  # whether a test showed that it keeps the reference's accuracy
    more_data: float | None = None  # how many times more would settle the next faster candidate


def front_of(trials: list[Trial]) -> list[Trial]:
    """Fastest first. Latencies within the spread are ties, as are errors that differ by little more than rounding."""
    errors, costs = np.array([[t.calibration_error, t.latency_ms] for t in trials]).reshape(-1, 2).T
    better: list[Trial] = []
    tied_up_to = -np.inf
    for index in non_dominated(errors, costs)[::-1]:  # most accurate first, so that its ties are all seen
        if errors[index] <= tied_up_to:
            better.pop()
        else:
            tied_up_to = errors[index] * (1 + _SAME_ERROR)
        better.append(trials[index])
    front: list[Trial] = []
    for trial in better:
        if not front or front[-1].latency_ms - trial.latency_ms > min(trial.spread_ms, front[-1].spread_ms):
            front.append(trial)
    return front[::-1]


class Judge:
    """Compares trials with a reference, row by row, and remembers."""

    def __init__(self, scorer: Scorer, preferences: Preferences) -> None:
        self.scorer, self.preferences = scorer, preferences
        self._errors: dict[tuple[str, Half], np.ndarray] = {}
        self._safeties: dict[tuple[str, str], float] = {}

    def errors(self, trial: Trial, half: Half) -> np.ndarray:
        if (trial.key, half) not in self._errors:
            answers = self.scorer.calibration(trial.network).under(trial.policy)
            self._errors[trial.key, half] = self.scorer.errors(answers, half).astype(np.float32)
        return self._errors[trial.key, half]

    def excess(self, errors: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return self.scorer.task.excess(errors, reference, self.preferences.max_drop)

    def safety(self, trial: Trial, reference: Trial) -> float:
        if (trial.key, reference.key) not in self._safeties:
            excess = self.excess(self.errors(trial, "rank"), self.errors(reference, "rank"))
            gain = reference.calibration_error - trial.calibration_error
            self._safeties[trial.key, reference.key] = self.scorer.groups["rank"].expected_safety(excess, gain)
        return self._safeties[trial.key, reference.key]

    def is_tolerable(self, error: float, reference: Trial) -> bool:
        return bool(self.excess(np.array(error), np.array(reference.calibration_error)) <= 0)


class Standing:
    def __init__(self, trials: list[Trial], judge: Judge) -> None:
        self.trials, self.judge, self.problem = trials, judge, judge.scorer.setting.problem
        self.feasible = [trial for trial in trials if not trial.overshoot(self.problem)]
        self.front = front_of(self.feasible)

    @cached_property
    def conversions(self) -> dict[str, Trial]:
        """The user's model, by precision."""
        return {str(t.network.params["precision"]): t for t in self.trials if t.network.is_conversion}

    @property
    def most_accurate(self) -> Trial:
        return self.front[-1]

    @property
    def reference(self) -> Trial:
        return self.conversions.get("float32") or self.most_accurate

    @cached_property
    def steps(self) -> list[Trial]:
        """The trials to test, in order. Chosen without a look at the half that tests them."""
        reference = self.reference
        # Against a user's model, a trial that rarely disagrees with it can pass where a luckier one on the front can't.
        eligible = [
            trial
            for trial in (self.feasible if self.problem.model else self.front)
            if trial is not reference
            and (trial.latency_ms < reference.latency_ms or reference.overshoot(self.problem))
            and self.judge.is_tolerable(trial.calibration_error, reference)
        ]
        safeties = [self.judge.safety(trial, reference) for trial in eligible]
        steps = [eligible[i] for i in fastest_at_each_level(safeties, [trial.latency_ms for trial in eligible])]
        # A conversion that is all but sure to pass goes first, so that a failure after it still leaves that one.
        if safe := [t for t, s in zip(eligible, safeties, strict=True) if t.network.is_conversion and s >= SURE]:
            plain = min(safe, key=lambda trial: trial.latency_ms)
            steps = [plain, *(trial for trial in steps if trial.latency_ms < plain.latency_ms)]
        return steps

    @cached_property
    def recommendation(self) -> Recommendation:
        judge, reference = self.judge, self.reference
        if judge.preferences.prefer == "accurate":
            return Recommendation(self.most_accurate, passed=False)
        chosen, passed = self.most_accurate if reference.overshoot(self.problem) else reference, False
        for trial in self.steps:
            excess = judge.excess(judge.errors(trial, "confirm"), judge.errors(reference, "confirm"))
            if not judge.scorer.groups["confirm"].keeps_promise(excess):
                return Recommendation(chosen, passed, data_needed(judge.scorer.groups["confirm"].safety(excess)))
            chosen, passed = trial, True
        return Recommendation(chosen, passed)

    @cached_property
    def best_plain(self) -> Trial | None:
        """Without exits: the fastest within the tolerance or as accurate as the recommended, else the most accurate."""
        recommended = self.recommendation.trial
        if not recommended.exits:
            return recommended
        plain = front_of([trial for trial in self.feasible if not trial.exits])
        enough = (
            trial
            for trial in plain
            if trial.calibration_error <= recommended.calibration_error
            or self.judge.is_tolerable(trial.calibration_error, self.reference)
        )
        return next(enough, plain[-1] if plain else None)

    @property
    def leaders(self) -> list[Trial]:
        """The trials that the recommendation will probably be, or be measured against."""
        if not self.front:
            return []
        return self.steps[-4:] + ([] if self.problem.model and self.steps else [self.most_accurate])

    @property
    def portable(self) -> list[Trial]:
        """The trials to time first on another device."""
        return [*self.conversions.values(), *self.front, *self.leaders]

    def error_within(self, ms: float) -> float:
        return min((t.calibration_error for t in self.front if t.latency_ms <= ms), default=float("inf"))

    def would_join_front(self, error: float, ms: float) -> bool:
        return error < self.error_within(ms / _TIMING_SLACK)

    def outclasses(self, trial: Trial) -> bool:
        """Whether a plain trial is better in every way. Against a user's model, a beaten one may be recommended."""
        return not self.problem.model and any(
            other.calibration_error < trial.calibration_error
            and other.latency_ms < trial.latency_ms
            and (other.exits, other.network.targets) == (0, trial.network.targets)  # so it can scout wherever that can
            and other.overshoot(self.problem) <= trial.overshoot(self.problem)
            for other in self.trials
        )

    def would_be_tested(self, safety: float, ms: float) -> bool:
        """Whether a policy this safe against the user's model would be the fastest at some level."""
        level = next((level for level in SAFETY_LEVELS if safety >= level), None)
        rivals = (
            t.latency_ms for t in self.steps if level is not None and self.judge.safety(t, self.reference) >= level
        )
        return level is not None and ms / _TIMING_SLACK < min(rivals, default=float("inf"))

    def area_gained(self, errors: np.ndarray, costs: np.ndarray) -> float:
        """What these points add to the front, with errors on a logarithmic scale so that the accurate end counts."""
        known = np.array([[t.calibration_error, t.latency_ms] for t in self.front]).reshape(-1, 2)
        points = np.vstack([known, np.column_stack([errors, costs])])
        points[:, 0] = np.log(points[:, 0] + 1e-3)
        worst = points[:, 0].max() + 0.1, points[:, 1].max() * 2
        after, before = (hypervolume(each[:, 0], each[:, 1], *worst) for each in (points, points[: len(known)]))
        return after - before
