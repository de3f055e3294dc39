"""The search: build a network, assess it, and again."""

import socket
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import ReadWriteLock

from qlsearch.bundle.tree import level_count
from qlsearch.devices.protocol import Device, NotMeasuredError
from qlsearch.errors import NothingFitsError, QlsearchError
from qlsearch.policy.policy import Policy
from qlsearch.search.attempts import Attempt, Claims, may_train, read_attempts
from qlsearch.search.blueprint import Network
from qlsearch.search.combining import Scouting, fastest_mix
from qlsearch.search.moves import Moves
from qlsearch.search.retiming import Retiming
from qlsearch.search.screening import Screen
from qlsearch.search.standing import Standing
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.search.wording import describe_miss, describe_network
from qlsearch.search.worker.client import JobError, OutOfTimeError, Worker
from qlsearch.space.budget import Kind
from qlsearch.values import digest

MOST_SETBACKS_IN_A_ROW = 12
_RETIMING_SHARE = 0.05  # of the time spent building
_LAST_RETIMING_SECONDS = 5.0
_SECONDS_BETWEEN_REPORTS = 1.0  # while timing: a report can take longer than a timing that is cached
_COMBINING_SHARE = 0.1  # of the time; most combinations are outdated by the next round of one of their parts


@dataclass(frozen=True)
class Limits:
    networks: int | None  # trained in all, by every run and worker
    seconds: float
    deadline: float  # on the monotonic clock
    insist: bool = False  # whether to go past `networks` while nothing fits


@dataclass(frozen=True)
class Progress:
    doing: str
    networks: int = 0
    seconds_left: float | None = None
    share_done: float = 0.0
    standing: Standing | None = None
    notes: tuple[str, ...] = ()  # to be shown once, and kept on screen


class Search:
    def __init__(
        self, study: Study, device: Device, worker: Worker, limits: Limits, report: Callable[[Progress], None]
    ) -> None:
        self.study, self.problem, self.worker, self.limits = study, study.problem, worker, limits
        self.report = report
        self.assessor = study.assessor(device)
        self.scouting, self.screen = Scouting(self.assessor), Screen(study.setting)
        self.retiming = Retiming(self.assessor)
        locks = study.store.locks
        self.claims = Claims(study.database, self.problem, locks)
        # Training shares this machine's cores, and timing has them alone.
        self.cores = ReadWriteLock(locks / f"cores-{digest(socket.gethostname())}.db")
        self._assessing_seconds = self._combining_seconds = self._combine_at = self._say_at = 0.0
        self._assessed: list[Network] = []
        self._refusal = ""
        self._binding: set[Kind] = set()
        self._passed_over: set[str] = set()
        self._only_reuses = False

    @property
    def seconds_left(self) -> float:
        return self.limits.deadline - time.monotonic()

    def run(self) -> None:
        with self.claims.alive():
            siblings, attempts = self.study.siblings(), read_attempts(self.study.database, self.problem)
            self._only_reuses = bool(siblings) and not may_train(attempts, self.limits.networks)
            self._adopt(siblings)
            setbacks, has_built = 0, False
            while setbacks < MOST_SETBACKS_IN_A_ROW:
                caught_up = self._catch_up()
                if self.seconds_left <= 0:
                    return
                attempts = read_attempts(self.study.database, self.problem)
                if sum(attempt.network is not None for attempt in attempts) > caught_up:  # another worker's
                    continue
                if attempt := self._claim_next(attempts):
                    start, has_built = time.monotonic(), True
                    setbacks = 0 if self._build(attempt) else setbacks + 1
                    if attempt.trains:
                        self._retime(_RETIMING_SHARE * (time.monotonic() - start))
                elif self._combine():
                    continue
                elif any(a.state == "running" for a in attempts) and self.limits.networks != 0:
                    self._say("waiting for other workers")
                    time.sleep(0.5)
                elif attempts == read_attempts(self.study.database, self.problem):
                    if not has_built:
                        return
                    self._retime(_LAST_RETIMING_SECONDS)
                    has_built = False  # one more pass: a network that is now on the front may be worth converting
            self._combine()

    def _retime(self, seconds: float) -> None:
        seconds = min(seconds, self.seconds_left)
        if seconds > 0 and self.assessor.meter.device.is_local and (standing := self.study.standing()).front:
            with self._timing():
                self.study.record(self.retiming.corrected(standing, seconds))

    def check_something_fits(self) -> None:
        standing, budgets = self.study.standing(), self.problem.budgets
        if standing.front:
            return
        attempts = read_attempts(self.study.database, self.problem)
        misses = [(f"trial {t.number}", t.params, t.use(self.problem)) for t in standing.trials]
        dropped = [(a, a.least_use) for a in attempts if a.state == "dropped"] + self.screen.misses
        misses += [("an untrained network", attempt.params, use) for attempt, use in dropped]
        if misses:
            name, params, use = min(misses, key=lambda miss: max(budgets.overshoots(miss[2]).values()))
            raise NothingFitsError(
                f"Nothing meets the budgets. The nearest miss is {name} ({describe_network(params)}): "
                f"{describe_miss(use, budgets)}. Raise the budget, or search a space with smaller networks."
            )
        reasons = list(filter(None, [self.screen.impossible, *(a.reason for a in attempts), self._refusal]))
        why = f"The last one failed: {reasons[-1]}" if reasons else "Allow more --time or --networks."
        raise QlsearchError(f"No network was finished and timed. {why}")

    def _claim_next(self, attempts: list[Attempt]) -> Attempt | None:
        standing, most = self.study.standing(), self.limits.networks
        if most == 0 and attempts:
            return None
        if orphan := self.claims.take_orphan():
            return orphan
        moves = Moves(standing, attempts, self._share_left(attempts))
        if most is not None and self.limits.insist and not standing.front:
            most *= 2
        must = not standing.front and not any(attempt.state == "running" for attempt in attempts)
        for candidates in (moves.conversions(), moves.trainings() if may_train(attempts, most) else ()):
            for candidate in candidates:
                attempt = self.screen.admitted(candidate, attempts, self.seconds_left - self._reserve, must=must)
                if not attempt and self.screen.misses:
                    self._note_binding(self.screen.misses[-1][1])
                if attempt and self.claims.take(attempt, most):
                    return attempt
        return None

    @property
    def _reserve(self) -> float:
        return min(1.2 * (self._assessing_seconds + self._combining_seconds), 0.1 * self.limits.seconds)

    def _share_left(self, attempts: list[Attempt]) -> float:
        by_count = 1 - sum(a.trains for a in attempts) / self.limits.networks if self.limits.networks else 1
        by_time = self.seconds_left / self.limits.seconds if self.limits.seconds < float("inf") else 1
        return max(0, min(by_count, by_time))

    def _build(self, attempt: Attempt) -> bool:
        start = time.monotonic()
        try:
            outcome = self._dropped(attempt) or {"state": "done", "network": self._built(attempt, train=True)}
        except JobError as error:
            outcome = {"state": "failed", "reason": str(error)}
        except OutOfTimeError:  # its finished steps are cached, so a later run loses little
            self.claims.give_up(attempt)
            self._combine()
            self.limits = Limits(0, self.limits.seconds, time.monotonic())
            return False
        attempt = attempt.model_copy(update=outcome | {"seconds": time.monotonic() - start})
        self.claims.finish(attempt)
        if attempt.state != "done":
            self.study.record_unfinished(attempt)
        return attempt.state == "done"

    def _dropped(self, attempt: Attempt) -> dict[str, object] | None:
        if not self.screen.may_be_too_slow(attempt, self.study.trials()):
            return None
        shape = self._built(attempt, train=False)
        use: dict[Kind, float] = {**attempt.least_use, "time": 0.0}
        with self._timing():
            timings = self.assessor.meter.paths(shape, Policy(thresholds=(0.0,) * level_count(shape.tree)))
            use["time"] = min(timing.ms for timing in timings.values())
        if use["time"] <= self.problem.budgets.limits["time"] * 1.05:
            return None
        self._note_binding(use)
        return {"state": "dropped", "least_use": use, "reason": describe_miss(use, self.problem.budgets)}

    def _note_binding(self, use: dict[Kind, float]) -> None:
        for kind, overshoot in self.problem.budgets.overshoots(use).items():
            if overshoot > 0 and kind not in self._binding:
                self._binding.add(kind)
                self.study.mark_assessed(kind)

    def _built(self, attempt: Attempt, *, train: bool) -> Network:
        verb = "converting" if attempt.move == "convert" else "training" if train else "sizing up"
        self._say(f"{verb} {describe_network(attempt.params)}")
        blueprint, setting = self.screen.blueprint(attempt), self.study.setting
        arguments = (setting.store, setting.data, blueprint, attempt.precision, self.problem.seed, train)
        with self.cores.read_lock():
            network: Network = self.worker.call(
                "build", *arguments, deadline=self.limits.deadline - 0.8 * self._reserve
            )
        is_conversion = not attempt.additions and not blueprint.members[0].schedule
        return network.model_copy(
            update={"params": attempt.params, "attempts": (attempt.key,), "is_conversion": is_conversion}
        )

    def _adopt(self, siblings: list[Study]) -> None:
        """The fronts of other devices and budgets are good guesses, and all that a timing kit covers."""
        for sibling in siblings if not self.study.trials() else ():
            for trial in sibling.standing().portable:
                self._say_timing(trial.network)
                with self._timing():
                    self.study.record([self.assessor.trial(trial.network, trial.policy)])

    def _catch_up(self) -> int:
        """Assesses what any worker has built, and returns its count."""
        start = time.monotonic()
        done = [attempt for attempt in read_attempts(self.study.database, self.problem) if attempt.network]
        built = [attempt.network for attempt in done if attempt.network]
        if self._assess((v for network in built for v in self.assessor.variants(network)), always=True):
            self._assessing_seconds = max(0.7 * self._assessing_seconds, time.monotonic() - start)
        self._assessed = built
        if time.monotonic() >= self._combine_at:
            self._combine()
        return len(built)

    def _combine(self) -> bool:
        """Whether anything was built since the last time."""
        built, start = self._assessed, time.monotonic()
        key = digest("combined", sorted(network.key for network in built), self.study.judge.preferences.max_drop)
        if key in self.study.assessed():
            return False
        twins: dict[str, list[Network]] = defaultdict(list)
        for network in built if self.problem.space.compression.per_stage else ():
            twins[network.weights_key].append(network)
        with self._timing():
            mixes = [fastest_mix(group, self.assessor) for group in twins.values()]
            self._assess([*filter(None, mixes), *self.scouting.promising(self.study.standing())], always=False)
        seconds = time.monotonic() - start
        self._combining_seconds = max(0.7 * self._combining_seconds, seconds)
        self._combine_at = start + seconds / _COMBINING_SHARE
        if self.seconds_left > 0:  # else a later run has some of them left to do
            self.study.mark_assessed(key)
        return True

    def _assess(self, networks: Iterable[Network], *, always: bool) -> bool:
        """Whether any was new."""
        assessed, any_new = self.study.assessed() | self._passed_over, False
        for network in networks:
            key = digest(network.key, self.study.judge.preferences.max_drop if level_count(network.tree) else None)
            if key in assessed or (self.seconds_left < 0 and self.study.standing().front):
                continue
            self._say_timing(network)
            with self._timing():
                standing = self.study.standing()
                trials = self.assessor.trials(network, standing, always=always)
                # Beaten trials only guide training, and storing them is most of the time that a new budget takes.
                if self._only_reuses and all(standing.outclasses(trial) for trial in trials):
                    self._pass_over(key, trials)
                    continue
                self.study.record(trials)
            self.study.mark_assessed(key)
            any_new = True
        return any_new

    def _pass_over(self, key: str, trials: list[Trial]) -> None:
        """For this run alone, so that a later one that trains still stores them."""
        self._passed_over.add(key)
        for trial in trials:
            self._note_binding(trial.use(self.problem))

    @contextmanager
    def _timing(self) -> Iterator[None]:
        """A file that the device can't time is left out."""
        try:
            with self.cores.write_lock():
                yield
        except NotMeasuredError as error:
            self._refusal = str(error)

    def _say_timing(self, network: Network) -> None:
        if time.monotonic() >= self._say_at:
            self._say(f"timing {describe_network(network.params)}")
            self._say_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def _say(self, doing: str) -> None:
        attempts = read_attempts(self.study.database, self.problem)
        trained = [attempt for attempt in attempts if attempt.trains and attempt.state != "running"]
        left = self.seconds_left
        if self.limits.networks and trained:
            each = sum(attempt.seconds for attempt in attempts) / len(trained) + self._assessing_seconds
            left = min(left, each * (self.limits.networks - len(trained)))
        known_left = None if left == float("inf") or (self.limits.networks and not trained) else left
        self.report(Progress(doing, len(trained), known_left, 1 - self._share_left(trained), self.study.standing()))
