"""Drops, before any training, what can't meet a budget or be trained in the time left."""

import numpy as np

from qlsearch.cost.flops import flops
from qlsearch.graph.sketch import ShapeError
from qlsearch.search.attempts import Attempt
from qlsearch.search.blueprint import Blueprint
from qlsearch.search.planning import Planner, least_use, training_work
from qlsearch.search.problem import Setting
from qlsearch.search.trial import Trial
from qlsearch.space.budget import Kind
from qlsearch.values import digest

_BYTES_PER_WEIGHT = {"float32": 4, "float16": 2}
_LARGEST_STUDENT = 0.5  # of the FLOPs of the user's model
_SLOWEST_MS_PER_FLOP = 1e-6  # until the device has shown its own pace


class Screen:
    def __init__(self, setting: Setting) -> None:
        self.problem, self.planner = setting.problem, Planner(setting)
        self.misses: list[tuple[Attempt, dict[Kind, float]]] = []
        self.impossible = ""  # why the last shape that gave no network didn't
        self._planned: dict[str, tuple[Blueprint, str, dict[Kind, float]] | None] = {}

    def blueprint(self, attempt: Attempt) -> Blueprint:
        return self.planner.plan(attempt.params)

    def admitted(self, candidate: Attempt, known: list[Attempt], seconds_left: float, *, must: bool) -> Attempt | None:
        """Ready to be claimed. If one `must` be built and time is short, its training is cut to fit."""
        if (planned := self._plan(candidate)) is None:
            return None
        blueprint, key, use = planned
        if any(attempt.key == key for attempt in known):
            return None
        is_users = not candidate.additions and not blueprint.members[0].schedule
        if not is_users and max(self.problem.budgets.overshoots(use).values(), default=0) > 0:
            self.misses.append((candidate, use))
            return None
        if not is_users and any(_is_as_slow(candidate, use, attempt) for attempt in known):
            return None
        if self._is_no_smaller_than_teacher(candidate, blueprint, known):
            return None
        rounds_done = candidate.round + (candidate.move == "extend")
        work = 1.0 if candidate.move == "convert" else training_work(blueprint, backbone_rounds_done=rounds_done)
        seconds = work * _pace(candidate, known)
        if seconds > seconds_left * (0.4 if must else 0.9) and candidate.move != "convert":
            if not must:
                return None
            if candidate.effort == 1:
                shorter = candidate.model_copy(update={"effort": round(max(0.3 * seconds_left / seconds, 0.01), 2)})
                return self.admitted(shorter, known, seconds_left, must=True)
        fields = candidate.model_dump(include={"move", "backbone", "additions", "round", "effort", "precision"})
        return Attempt(key=key, work=work, least_use=use, **fields)

    def may_be_too_slow(self, attempt: Attempt, trials: list[Trial]) -> bool:
        """Whether it pays to time the untrained shape first."""
        budget = self.problem.budgets.limits.get("time")
        if budget is None or attempt.move != "explore":
            return False
        work = max(flops(member.graph) for member in self.blueprint(attempt).members)
        alike = [
            trial for trial in trials if trial.params["backbone"] == attempt.backbone["backbone"] and not trial.exits
        ]
        guesses = [trial.latency_ms * max(1, work / trial.flops) for trial in alike]
        return 1.5 * min(guesses, default=0.01 + work * _SLOWEST_MS_PER_FLOP) > budget

    def _is_no_smaller_than_teacher(self, candidate: Attempt, blueprint: Blueprint, known: list[Attempt]) -> bool:
        """Such a student has no speed to offer. Each family still gets one try, since FLOPs are not time."""
        model, member, family = self.problem.model, blueprint.members[0], candidate.backbone["backbone"]
        if model is None or member.start or candidate.move != "explore":
            return False
        was_tried = any(attempt.backbone["backbone"] == family for attempt in known)
        return was_tried and flops(member.graph) > _LARGEST_STUDENT * flops(model.graph)

    def _plan(self, attempt: Attempt) -> tuple[Blueprint, str, dict[Kind, float]] | None:
        if (key := digest(attempt.params)) not in self._planned:
            try:
                blueprint = self.blueprint(attempt)
                size = _BYTES_PER_WEIGHT.get(attempt.precision, 1)
                use = least_use(blueprint, truncation=self.problem.space.exits.truncation, bytes_per_weight=size)
                self._planned[key] = blueprint, digest(blueprint, attempt.precision), use
            except ShapeError as error:
                self._planned[key], self.impossible = None, str(error)
        return self._planned[key]


def _is_as_slow(candidate: Attempt, use: dict[Kind, float], other: Attempt) -> bool:
    """As much work as a shape of its family that was timed, and found too slow."""
    return (
        other.state == "dropped"
        and (other.backbone["backbone"], other.precision) == (candidate.backbone["backbone"], candidate.precision)
        and all(use[kind] >= other.least_use[kind] for kind in use)
    )


def _pace(candidate: Attempt, known: list[Attempt]) -> float:
    """This machine's seconds for one predicted."""
    done = [attempt for attempt in known if attempt.trains and attempt.state == "done"]
    alike = [attempt for attempt in done if attempt.backbone["backbone"] == candidate.backbone["backbone"]] or done
    return float(np.sum([a.seconds for a in alike]) / np.sum([a.work for a in alike])) if alike else 1.0
