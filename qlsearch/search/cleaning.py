"""Deleting studies, and freeing the artifacts that no study needs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import ReadWriteLock, Timeout

from qlsearch.errors import InputError, QlsearchError
from qlsearch.files import PARTIAL
from qlsearch.search.attempts import read_attempts
from qlsearch.search.database import ATTEMPTS, Database
from qlsearch.search.neighbours import sorensen_baseline
from qlsearch.search.store import SUFFIXES, Store
from qlsearch.search.study import Study, forget, study_names

# --artifacts may name a folder that has a user's own `data` or `notes` too.
_OURS = re.compile(rf"\w+/(([a-z]+-)?[0-9a-f]{{24}}(/[\w.-]+|\.\w+)?|{re.escape(PARTIAL)}[\w.]+)|owners/[0-9a-f]{{32}}")


@contextmanager
def in_use(store: Store, database: Database) -> Iterator[None]:
    """Held by every search, so that nothing is deleted under it."""
    store.ensure("owners", database.identity, lambda path: path.touch())
    with _lock(store).read_lock():
        yield


def delete_study(study: Study) -> None:
    """Its networks stay for as long as another study shares them."""
    database = study.database
    with _alone(study.store), database.exclusive():
        database.optuna.delete_study(database.optuna.get_study_id_from_name(study.name))
        forget(database, study.name)
        _forget_unused_attempts(database, study.store)


def free_unused(database: Database, store: Store) -> int:
    """Returns the bytes freed."""
    with _alone(store):
        if set(_sizes(store, "owners")) - {f"owners/{database.identity}"}:
            raise InputError(f"Another database uses {store.root} too, so no file there is known to be unused.")
        _forget_unused_attempts(database, store)
        store.used.clear()
        studies = [Study(database, store, name) for name in study_names(database)]
        needed = {name for study in studies for name in _needed_by(study)} | store.used
        folders = [*(kind for kind in SUFFIXES if kind != "owners"), store.data.name, store.decoded.name]
        unused = {
            name: size for folder in folders for name, size in _sizes(store, folder).items() if name not in needed
        }
        for name in unused:
            (store.root / name).unlink(missing_ok=True)
            if store.bucket:
                store.bucket.delete(name)
        return sum(unused.values())


def _forget_unused_attempts(database: Database, store: Store) -> None:
    """Or a later study of the same networks would take them for trained, after their files have been freed."""
    problems = [Study(database, store, name).problem for name in study_names(database)]
    scopes = [scope for problem in problems for scope in (problem.pool, problem.key)]
    database.change(ATTEMPTS.delete().where(ATTEMPTS.c.scope.not_in(scopes)))


def _needed_by(study: Study) -> Iterator[str]:
    """Besides these, the store notes the files that are touched here."""
    store, problem, scorer = study.store, study.problem, study.judge.scorer
    yield from (path.relative_to(store.root).as_posix() for path in study.setting.dataset.files)
    sorensen_baseline(store, problem.data)
    for kind in ("weights", "notes") if problem.model else ():
        store.path(kind, problem.model.weights if problem.model else "")
    attempts = read_attempts(study.database, problem)
    if study.database.path is None and any(attempt.state == "running" for attempt in attempts):
        raise QlsearchError(f"The study {study.name!r} has a network in training. Let its search finish first.")
    for network in filter(None, (attempt.network for attempt in attempts)):
        yield from network.weights
        store.path("notes", network.targets)
        for key, stage in network.stages.items():
            store.path("stages", key)
            store.path("stages", stage.final)
    for trial in study.trials():
        scorer.calibration(trial.network)
        scorer.tested(trial.network, trial.policy)


def _sizes(store: Store, folder: str) -> dict[str, int]:
    files = (path for path in (store.root / folder).rglob("*") if path.is_file())
    here = {path.relative_to(store.root).as_posix(): path.stat().st_size for path in files}
    everywhere = here | (store.bucket.sizes(folder) if store.bucket else {})
    return {name: size for name, size in everywhere.items() if _OURS.fullmatch(name)}


def _lock(store: Store) -> ReadWriteLock:
    store.locks.mkdir(parents=True, exist_ok=True)
    return ReadWriteLock(store.locks / "in-use.db")


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    try:
        with _lock(store).write_lock(timeout=0):
            yield
    except Timeout:
        raise QlsearchError(f"A search is using {store.root}. Try again when it has ended.") from None
