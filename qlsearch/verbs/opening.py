"""Finding the study that a verb is about."""

from pathlib import Path

from qlsearch.errors import InputError, NothingFitsError
from qlsearch.search.database import Database
from qlsearch.search.standing import Standing
from qlsearch.search.study import Study, store_for
from qlsearch.search.trial import Trial

Place = str | Path


def open_study(name: str | None, storage: Place, artifacts: Place | None) -> Study:
    database = Database(storage, create=False)
    return Study(database, store_for(database, artifacts), name)


def standing_with_front(study: Study) -> Standing:
    standing = study.standing()
    if not standing.front:
        raise NothingFitsError(f"No trial of {study.name!r} meets its budgets yet. Run its `qlsearch optimize` again.")
    return standing


def chosen_trial(study: Study, number: int | None) -> Trial:
    """By default the recommended one."""
    if number is None:
        return standing_with_front(study).recommendation.trial
    found = next((trial for trial in study.trials() if trial.number == number), None)
    if found is None:
        raise InputError(f"The study {study.name!r} has no finished trial {number}. `qlsearch front` lists the best.")
    return found
