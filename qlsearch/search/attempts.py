"""The shared log of networks being built. A worker claims an attempt before it trains, so no two train the same."""

import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import sqlalchemy as sql
from filelock import FileLock, Timeout
from pydantic import Field

from qlsearch.search.blueprint import Network, Params
from qlsearch.search.database import ATTEMPTS, Database
from qlsearch.search.problem import Problem
from qlsearch.space.budget import Kind
from qlsearch.values import Frozen

Move = Literal["explore", "continue", "extend", "convert"]

BEAT_SECONDS = 3.0
SILENT_BEATS = 10  # after which a worker on another machine counts as dead
_LEFT = ""  # the owner of an attempt whose worker has stopped in good order


class Attempt(Frozen):
    key: str
    move: Move
    backbone: Params
    additions: Params
    round: int = 0
    effort: float = 1.0  # below 1 where even the first round had to be shortened
    precision: str
    work: float = 0.0  # as predicted by `training_work`
    state: Literal["running", "done", "failed", "dropped"] = "running"
    started_at: float = 0.0
    seconds: float = 0.0
    network: Network | None = None
    reason: str = ""
    least_use: dict[Kind, float] = Field(default_factory=dict)  # of one that was dropped

    @property
    def params(self) -> Params:
        effort: Params = {"effort": self.effort} if self.effort < 1 else {}
        return self.backbone | self.additions | effort | {"round": self.round, "precision": self.precision}

    @property
    def trains(self) -> bool:
        return self.move != "convert" and self.state != "dropped"


def read_attempts(database: Database, problem: Problem) -> list[Attempt]:
    rows = (row for scope in (problem.pool, problem.key) for row in database.rows(ATTEMPTS, scope=scope))
    return sorted((Attempt.model_validate_json(row.record) for row in rows), key=lambda attempt: attempt.started_at)


def may_train(attempts: list[Attempt], most_trained: int | None) -> bool:
    return most_trained is None or sum(attempt.trains for attempt in attempts) < most_trained


class Claims:
    def __init__(self, database: Database, problem: Problem, locks: Path) -> None:
        self.database, self.problem, self.locks = database, problem, locks
        self.owner = f"{socket.gethostname()}/{uuid.uuid4().hex}"
        self._heard: dict[str, tuple[tuple[str, int], float]] = {}

    def take(self, attempt: Attempt, most_trained: int | None) -> bool:
        with self.database.exclusive():
            if attempt.trains and not may_train(read_attempts(self.database, self.problem), most_trained):
                return False
            record = attempt.model_copy(update={"started_at": time.time()}).model_dump_json()
            return self.database.insert(
                ATTEMPTS, scope=self.problem.pool, key=attempt.key, owner=self.owner, beats=0, record=record
            )

    def take_orphan(self) -> Attempt | None:
        """An attempt whose worker has stopped or died."""
        for row in self.database.rows(ATTEMPTS, scope=self.problem.pool):
            if row.owner not in (None, self.owner) and self._is_dead(row.key, row.owner, row.beats):
                theirs = ATTEMPTS.update().filter_by(scope=row.scope, key=row.key, owner=row.owner)
                if self.database.change(theirs.values(owner=self.owner)):
                    return Attempt.model_validate_json(row.record)
        return None

    def finish(self, attempt: Attempt) -> None:
        """Being dropped holds only under this study's budgets, so other studies of the pool may still build it."""
        scope = self.problem.key if attempt.state == "dropped" else self.problem.pool
        record = attempt.model_copy(update={"started_at": time.time() - attempt.seconds}).model_dump_json()
        mine = ATTEMPTS.update().filter_by(key=attempt.key, owner=self.owner)
        self.database.change(mine.values(scope=scope, owner=None, record=record))

    def give_up(self, attempt: Attempt) -> None:
        self.database.change(ATTEMPTS.delete().filter_by(key=attempt.key, owner=self.owner))

    @contextmanager
    def alive(self) -> Iterator[None]:
        """Shows that this worker lives: by a lock to its own machine, and by a count to the others."""
        stopped = threading.Event()

        def beat() -> None:
            while not stopped.wait(BEAT_SECONDS):
                with suppress(sql.exc.DBAPIError):  # the search itself reports a lost database
                    self.database.change(
                        ATTEMPTS.update().filter_by(owner=self.owner).values(beats=ATTEMPTS.c.beats + 1)
                    )

        lock = self._lock(self.owner)
        threading.Thread(target=beat, daemon=True).start()
        try:
            with lock:
                yield
        finally:
            stopped.set()
            with suppress(sql.exc.DBAPIError):  # the others then wait for the silence
                self.database.change(ATTEMPTS.update().filter_by(owner=self.owner).values(owner=_LEFT))
            Path(lock.lock_file).unlink(missing_ok=True)

    def _lock(self, owner: str) -> FileLock:
        return FileLock(self.locks / f"worker-{uuid.UUID(owner.rpartition('/')[2]).hex}", timeout=0)

    def _is_dead(self, key: str, owner: str, beats: int) -> bool:
        if owner == _LEFT:
            return True
        lock = self._lock(owner)
        # Workers that share a server may keep their locks apart, as containers with one host name do.
        if owner.rpartition("/")[0] == socket.gethostname() and (self.database.path or Path(lock.lock_file).exists()):
            with suppress(Timeout), lock:
                return True
            return False
        # By our own clock: other machines' clocks may be wrong.
        if self._heard.get(key, (None,))[0] != (owner, beats):
            self._heard[key] = (owner, beats), time.monotonic()
        return time.monotonic() - self._heard[key][1] > SILENT_BEATS * BEAT_SECONDS
