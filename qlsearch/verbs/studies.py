"""The studies in a database."""

from datetime import datetime
from typing import Any

from qlsearch.search.cleaning import delete_study, free_unused
from qlsearch.search.database import STUDIES, Database
from qlsearch.search.study import DEFAULT_STORAGE, Study, store_for, study_names
from qlsearch.verbs.front import row_of
from qlsearch.verbs.opening import Place, open_study


def studies(*, storage: Place = DEFAULT_STORAGE, artifacts: Place | None = None) -> list[dict[str, Any]]:
    """The most recently used first. Those with the same `networks` differ only in device and budgets."""
    database = Database(storage, create=False)
    store = store_for(database, artifacts)
    return [_described(Study(database, store, name)) for name in study_names(database)]


def delete(study: str, *, storage: Place = DEFAULT_STORAGE, artifacts: Place | None = None) -> None:
    """Its files stay until `free`."""
    delete_study(open_study(study, storage, artifacts))


def free(*, storage: Place = DEFAULT_STORAGE, artifacts: Place | None = None) -> int:
    """Deletes the artifacts that no study needs, and returns their bytes."""
    database = Database(storage, create=False)
    return free_unused(database, store_for(database, artifacts))


def _described(study: Study) -> dict[str, Any]:
    standing, problem = study.standing(), study.problem
    (stored,) = study.database.rows(STUDIES, name=study.name)
    return {
        "study": study.name,
        "data": problem.data.name,
        "task": problem.data.task.name,
        "networks": problem.pool[:6],
        "device": problem.device_name,
        "budgets": str(problem.budgets),
        "trials": len(standing.trials),
        "front": len(standing.front),
        "recommended": row_of(standing.recommendation.trial, standing) if standing.front else None,
        "used": datetime.fromtimestamp(stored.used_at).isoformat(" ", "minutes"),
    }
