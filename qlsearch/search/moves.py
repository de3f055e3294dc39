"""What to build next.

Optuna has no pruner for two objectives, so training is shared out here: a new backbone gets a short first round
(*explore*), one that could reach the front gets a round twice as long (*continue*), and a good one gets heads, pruning
or a tfmot technique (*extend*). A promising network is then converted to the other precisions (*convert*).
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from qlsearch.search.attempts import Attempt, Move
from qlsearch.search.blueprint import Params
from qlsearch.search.choices import MODEL, Chooser, backbone_names, choose_additions, choose_backbone, every_choice
from qlsearch.search.sampling import Observation, proposals
from qlsearch.search.standing import Standing, front_of
from qlsearch.search.trial import Trial
from qlsearch.values import digest

SHARES: dict[Move, float] = {"explore": 0.4, "continue": 0.45, "extend": 0.15}  # of the time
LEADER_WEIGHT = 6.0  # how much more a backbone is worth when the recommendation would use it
FIRST_GAIN, GAIN_DECAY = 0.15, 0.7  # the share of its error that a backbone may hope to lose in its next round
NEAR_FRONT = 1.03
OVERHEAD_SECONDS = 4.0  # of converting, scoring and timing a round, however short its training
OPENING_SIZES = 3
TRIED_IN_EVERY_PRECISION = 2  # networks of a family; later ones get only the precisions that have paid


@dataclass
class Lineage:
    """One backbone, and all that was built on it."""

    attempts: list[Attempt] = field(default_factory=list)
    by_round: dict[int, Trial] = field(default_factory=dict)  # the most accurate plain trial of each round

    @property
    def latest(self) -> Attempt:
        return max((a for a in self.attempts if a.move != "extend"), key=lambda a: (a.round, a.move != "convert"))

    @property
    def is_learning(self) -> bool:
        *earlier, last = (self.by_round[round_].calibration_error for round_ in sorted(self.by_round))
        return last < min(earlier, default=np.inf)

    @property
    def hoped_error(self) -> float:
        *earlier, last = (self.by_round[round_].calibration_error for round_ in sorted(self.by_round))
        gain = GAIN_DECAY * (1 - last / (earlier[-1] + 1e-9)) if earlier else FIRST_GAIN
        return last * (1 - max(gain, FIRST_GAIN * GAIN_DECAY ** (2 * len(earlier))))


class Moves:
    """The candidates at one moment, best first. The caller takes the first that is new and fits."""

    def __init__(self, standing: Standing, attempts: list[Attempt], time_share_left: float) -> None:
        self.standing, self.attempts, self.time_share_left = standing, attempts, time_share_left
        self.problem, self.space = standing.problem, standing.problem.space
        self.random = np.random.default_rng([self.problem.seed, len(attempts)])
        self.trials_of: dict[str, list[Trial]] = defaultdict(list)  # those of that attempt alone
        for trial in standing.trials:
            if len(trial.network.attempts) == 1:
                self.trials_of[trial.network.attempts[0]].append(trial)
        self.leading = {key for trial in standing.leaders for key in trial.network.attempts}
        self.useful = self.leading | {key for trial in standing.front for key in trial.network.attempts}

    def conversions(self) -> Iterator[Attempt]:
        """The user's model first, so that even a short run is no worse than a plain conversion."""
        precisions: tuple[str, ...] = self.space.compression.precisions
        if self.problem.model:
            whole = self._start(MODEL)
            for precision in dict.fromkeys(("float32", *precisions)):
                yield Attempt(key="", move="convert", backbone=whole, additions={}, precision=precision)
        for attempt in self.attempts:
            if attempt.trains and attempt.state == "done" and self._is_near_front(attempt):
                for precision in self._precisions(attempt.backbone):
                    yield attempt.model_copy(update={"move": "convert", "precision": precision})

    def trainings(self) -> Iterator[Attempt]:
        tried = [attempt.backbone for attempt in self.attempts]
        yield from (self._new(backbone) for backbone in self._openings() if backbone not in tried)
        if self.problem.model and self._needs_heads:
            yield self._new(self._start(MODEL))
        makers = {"explore": self._explorations, "continue": self._continuations, "extend": self._extensions}
        for move in sorted(SHARES, key=self._claim_on_time, reverse=True):
            yield from makers[move]()

    @cached_property
    def lineages(self) -> list[Lineage]:
        found: dict[str, Lineage] = defaultdict(Lineage)
        for attempt in self.attempts:
            lineage = found[digest(attempt.backbone)]
            lineage.attempts.append(attempt)
            plain = [t for t in self.trials_of[attempt.key] if not t.exits]
            if plain and attempt.additions in ({}, self._first_additions(attempt.backbone)):
                rivals = [*plain, *filter(None, [lineage.by_round.get(attempt.round)])]
                lineage.by_round[attempt.round] = min(rivals, key=self._merit)
        return [lineage for lineage in found.values() if lineage.by_round]

    def _merit(self, trial: Trial) -> tuple[float, float]:
        return trial.overshoot(self.problem), trial.calibration_error * trial.latency_ms**0.1

    def _claim_on_time(self, move: Move) -> float:
        own = [attempt for attempt in self.attempts if attempt.move == move]
        share = SHARES[move]
        if move == "explore":  # late in a run, a new backbone has no time left to grow
            share *= min(1, 0.1 + 1.5 * self.time_share_left) * (4 if len(own) < 6 else 1)
        if move == "extend":
            # A stump of a student often joins the front's fast end, which does nothing for the user's model.
            paid = self.leading if self.problem.model else self.useful
            share *= 2 * (1 + sum(attempt.key in paid for attempt in own)) / (2 + len(own))
        return share / (5 + sum(attempt.seconds or attempt.work for attempt in own))

    def _openings(self) -> Iterator[Params]:
        """The first family in a few sizes, which spans a front at once and gives scouts; then each other family.

        Last comes the user's model, pruned: it disagrees with the whole one far less than a student of its speed does.
        """
        for index, name in enumerate(name for name in backbone_names(self.problem) if name != MODEL):
            size, choices = next(iter(getattr(self.space.backbones, name)))  # a family's first field is its size
            for number, choice in enumerate(choices[: 1 if index else OPENING_SIZES], 1):
                backbone = self._start(name) | {f"{name}.{size}": choice}
                if number == OPENING_SIZES and "places" in backbone:  # in a small net, they take most of the time
                    backbone["places"] = min(self.space.localization.places)
                yield backbone
        if self.problem.model and (pruned := [keep for keep in self.space.backbones.model.keep if keep < 1]):
            yield self._start(MODEL) | {"model.keep": pruned[0]}

    def _explorations(self) -> Iterator[Attempt]:
        firsts = [(lineage.latest.backbone, lineage.by_round[min(lineage.by_round)]) for lineage in self.lineages]
        seen = [Observation(p, (t.calibration_error, t.latency_ms), t.overshoot(self.problem)) for p, t in firsts]
        seen += [
            Observation(a.backbone, (1e9, 1e9), max(self.problem.budgets.overshoots(a.least_use).values(), default=1))
            for a in self.attempts
            if a.move == "explore" and a.state in ("dropped", "failed")
        ]
        choices = every_choice(self.problem)
        parents = [a.backbone for a in self.attempts if a.key in (self.leading or self.useful) and a.trains]

        def fixed() -> Params:
            """Half the time, all but two choices of a leading backbone: few networks are too few for TPE alone."""
            if not parents or self.random.random() < 0.5:
                return {}
            parent = parents[self.random.integers(len(parents))]
            varied = self.random.permutation([n for n in parent if n != "backbone" and len(choices[n]) > 1])[:2]
            return {name: value for name, value in parent.items() if name not in varied}

        for params in proposals(partial(choose_backbone, problem=self.problem), choices, seen, self.random, fixed):
            if params.get("model.keep") != 1 and all(params != attempt.backbone for attempt in self.attempts):
                yield self._new(params)

    def _continuations(self) -> Iterator[Attempt]:
        def priority(lineage: Lineage) -> float:
            return (
                self._weight(lineage, self._hoped_error(lineage)) / (OVERHEAD_SECONDS + lineage.latest.seconds) ** 0.7
            )

        for lineage in sorted(self.lineages, key=priority, reverse=True):
            latest = lineage.latest
            is_open = latest.round + 1 < self.space.training.rounds and latest.round in lineage.by_round
            if is_open and lineage.is_learning and latest.trains and priority(lineage) > 0:
                precision = lineage.by_round[latest.round].params["precision"]
                yield latest.model_copy(update={"move": "continue", "round": latest.round + 1, "precision": precision})

    def _extensions(self) -> Iterator[Attempt]:
        seen = [
            Observation(attempt.additions, (-self._area_gained(attempt),))
            for attempt in self.attempts
            if attempt.move == "extend" and attempt.state != "running"
        ]

        def priority(lineage: Lineage) -> float:
            best = lineage.by_round[max(lineage.by_round)]
            tried = sum(attempt.move == "extend" for attempt in lineage.attempts)
            # A slow network has the most to gain, and one that is over budget may fit once it is cut down.
            weight = max(self._weight(lineage, best.calibration_error / NEAR_FRONT), 0.1)
            return float(weight * best.latency_ms**0.5 / (1 + tried))

        choices = every_choice(self.problem)
        for lineage in sorted(self.lineages, key=priority, reverse=True)[:3]:
            round_ = max(lineage.by_round)
            base, precision = lineage.latest, lineage.by_round[round_].params["precision"]
            choose = partial(choose_additions, problem=self.problem)
            for params in proposals(choose, choices, seen, self.random, base.backbone.copy):
                precision = "int8" if params["technique"] == "quantization_aware" else precision
                yield base.model_copy(
                    update={"move": "extend", "additions": params, "round": round_, "precision": precision}
                )

    def _hoped_error(self, lineage: Lineage) -> float:
        """A late starter may gain what others of its family have gained since the same round, and a little more."""
        round_, family = max(lineage.by_round), lineage.latest.backbone["backbone"]
        falls = [
            other.by_round[max(other.by_round)].calibration_error / (other.by_round[round_].calibration_error + 1e-9)
            for other in self.lineages
            if {round_, round_ + 1} <= other.by_round.keys() and other.latest.backbone["backbone"] == family
        ]
        return min(lineage.hoped_error, lineage.by_round[round_].calibration_error * min(falls, default=2) / NEAR_FRONT)

    def _weight(self, lineage: Lineage, error: float) -> float:
        if any(attempt.key in self.leading for attempt in lineage.attempts):
            return LEADER_WEIGHT
        best = lineage.by_round[max(lineage.by_round)]
        # Against other plain networks only: one that a cascade beats may still make it a better scout.
        rivals = (t.calibration_error for t in self._plain_front if t.latency_ms <= best.latency_ms * 1.02)
        could_fit = not best.overshoot(self.problem) or any(a.key in self.useful for a in lineage.attempts)
        if not could_fit or error > min(rivals, default=np.inf):
            return 0.0
        could_lead = self.standing.front and self.standing.judge.is_tolerable(error, self.standing.reference)
        return LEADER_WEIGHT if could_lead else 1.0

    @cached_property
    def _plain_front(self) -> list[Trial]:
        return front_of([trial for trial in self.standing.feasible if not trial.exits])

    def _area_gained(self, attempt: Attempt) -> float:
        bases = [
            t
            for a in self.attempts
            if a.backbone == attempt.backbone and not a.additions
            for t in self.trials_of[a.key]
        ]
        points = np.array([[t.calibration_error, t.latency_ms] for t in self.trials_of[attempt.key]]).reshape(-1, 2)
        return Standing(bases, self.standing.judge).area_gained(*points.T) if len(points) else -1.0

    def _is_near_front(self, attempt: Attempt) -> bool:
        if attempt.key in self.useful or attempt.move == "extend":  # its plain form is always as near as its base
            return attempt.key in self.useful
        return any(
            t.calibration_error <= NEAR_FRONT * self.standing.error_within(t.latency_ms)
            and t.overshoot(self.problem) < 0.5
            for t in self.trials_of[attempt.key]
        )

    def _precisions(self, backbone: Params) -> list[str]:
        """In the order of how often each has given this family's best trial."""
        family = [a for a in self.attempts if a.backbone["backbone"] == backbone["backbone"]]
        offered: list[str] = list(self.space.compression.precisions)
        if sum(a.move == "convert" for a in family) < TRIED_IN_EVERY_PRECISION * (len(offered) - 1):
            return offered
        winners = [
            str(trial.params["precision"])
            for lineage in self.lineages
            for trial in lineage.by_round.values()
            if trial.params["backbone"] == backbone["backbone"]
        ]
        return sorted((p for p in offered if p in winners), key=winners.count, reverse=True) or offered

    @property
    def _needs_heads(self) -> bool:
        return bool(self.space.exits.fixed) or 0 not in self.space.exits.count

    def _first_additions(self, backbone: Params) -> Params:
        chooser = Chooser(None, backbone)
        if self._needs_heads:
            choose_additions(chooser, self.problem)
        return chooser.chosen

    def _start(self, name: str) -> Params:
        chooser = Chooser(None, {"backbone": name})
        choose_backbone(chooser, self.problem)
        return chooser.chosen

    def _new(self, backbone: Params) -> Attempt:
        additions, precision = self._first_additions(backbone), self._precisions(backbone)[0]
        return Attempt(key="", move="explore", backbone=backbone, additions=additions, precision=precision)
