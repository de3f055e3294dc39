"""A study: one problem's trials, in the database."""

import re
import time
from functools import cached_property
from pathlib import Path
from typing import Self

import optuna

from qlsearch.devices.protocol import Device
from qlsearch.errors import InputError, suggest
from qlsearch.search import recording
from qlsearch.search.assessing import Assessor
from qlsearch.search.attempts import Attempt
from qlsearch.search.choices import every_choice
from qlsearch.search.database import ASSESSED, STUDIES, Database
from qlsearch.search.measuring import Meter
from qlsearch.search.problem import Preferences, Problem, Setting
from qlsearch.search.scoring import Scorer
from qlsearch.search.standing import Judge, Standing
from qlsearch.search.store import Store
from qlsearch.search.trial import Trial
from qlsearch.space.budget import Kind

DEFAULT_STORAGE = Path("studies/qlsearch.db")


def store_for(database: Database, artifacts: str | Path | None) -> Store:
    if artifacts is not None:
        return Store.at(str(artifacts))
    if database.path is None:
        raise InputError("With a database server, give --artifacts: a folder that every machine sees, or s3://BUCKET.")
    return Store(database.path.with_suffix(".artifacts").absolute())


def study_names(database: Database) -> list[str]:
    """The most recently used first. A study is gone once Optuna's part is, which the dashboard can delete too."""
    shown = {study.study_name for study in database.optuna.get_all_studies()}
    return [row.name for row in sorted(database.rows(STUDIES), key=lambda row: -row.used_at) if row.name in shown]


def forget(database: Database, name: str) -> None:
    """Our own rows of a study."""
    database.change(ASSESSED.delete().filter_by(study=name))
    database.change(STUDIES.delete().filter_by(name=name))


class Study:
    def __init__(self, database: Database, store: Store, name: str | None = None) -> None:
        names = study_names(database)
        if not names:
            raise InputError(f"There is no study in {database}. Run `qlsearch optimize`, or give --storage.")
        if name is not None and name not in names:
            raise InputError(f"There is no study {name!r} in {database}. {suggest(name, names)}")
        self.database, self.store, self.name = database, store, name or names[0]
        (row,) = database.rows(STUDIES, name=self.name)
        self.problem = Problem.model_validate_json(row.problem)
        self.setting = Setting(self.problem, store)
        self.judge = Judge(Scorer(self.setting), Preferences.model_validate_json(row.preferences))
        self._trials: dict[int, Trial] = {}

    @classmethod
    def begin(
        cls, database: Database, store: Store, problem: Problem, preferences: Preferences, name: str | None
    ) -> Self:
        """Creates the study, or goes on with it."""
        if name is None:
            stem = re.sub(r"[^\w.-]+", "-", problem.data.name).strip("-.")[:40] or "study"
            name = f"{stem}-{problem.key[:6]}"
        if not 0 < len(name) <= 200 or not name.isprintable():
            raise InputError("A study's name must be 1 to 200 printable characters.")
        values = {
            "problem": problem.model_dump_json(),
            "preferences": preferences.model_dump_json(),
            "used_at": time.time(),
        }
        with database.exclusive():
            if name in study_names(database):
                (row,) = database.rows(STUDIES, name=name)
                _check_same(name, Problem.model_validate_json(row.problem), problem)
                database.change(STUDIES.update().filter_by(name=name).values(**values))
            else:
                forget(database, name)
                shown = optuna.create_study(
                    storage=database.optuna, study_name=name, directions=["minimize"] * 2, load_if_exists=True
                )
                if shown.get_trials(deepcopy=False):
                    raise InputError(f"{database} has another program's study named {name!r}. Give another --study.")
                database.optuna.set_study_system_attr(shown._study_id, "study:metric_names", recording.OBJECTIVES)
                for key, value in {"device": problem.device_name, "budgets": str(problem.budgets)}.items():
                    shown.set_user_attr(key, value)
                database.insert(STUDIES, name=name, pool=problem.pool, **values)
        return cls(database, store, name)

    def trials(self) -> list[Trial]:
        for frozen in self.database.optuna.get_all_trials(self._id, deepcopy=False):
            if frozen.number not in self._trials and recording.RECORD in frozen.system_attrs:
                record = frozen.system_attrs[recording.RECORD] | {"number": frozen.number}
                self._trials[frozen.number] = Trial.model_validate(record)
        return list(self._trials.values())

    def standing(self) -> Standing:
        """A trial that was timed again counts with its latest timing."""
        return Standing(list({trial.key: trial for trial in self.trials()}.values()), self.judge)

    def assessor(self, device: Device) -> Assessor:
        return Assessor(self.judge, Meter(self.setting, self.database, device))

    def siblings(self) -> list[Study]:
        """The other studies of the same networks."""
        names = {row.name for row in self.database.rows(STUDIES, pool=self.problem.pool)} - {self.name}
        return [Study(self.database, self.store, name) for name in study_names(self.database) if name in names]

    def record(self, trials: list[Trial]) -> None:
        storage = self.database.optuna
        with self.database.exclusive():
            known = {(trial.key, trial.path_ms) for trial in self.trials()}
            for trial in {trial.key: trial for trial in trials if (trial.key, trial.path_ms) not in known}.values():
                trial_id = storage.create_new_trial(self._id, recording.as_optuna(trial, self.problem, self._choices))
                trial = trial.model_copy(update={"number": storage.get_trial_number_from_id(trial_id)})
                recording.add_note(storage, self._id, trial_id, recording.note_for(trial, self.problem, self.name))

    def record_unfinished(self, attempt: Attempt) -> None:
        self.database.optuna.create_new_trial(self._id, recording.unfinished(attempt, self._choices))

    def assessed(self) -> set[str]:
        return {row.key for row in self.database.rows(ASSESSED, study=self.name)}

    def mark_assessed(self, key: str) -> None:
        self.database.insert(ASSESSED, study=self.name, key=key)

    def binding_budgets(self) -> set[Kind]:
        """Those that have ruled out a network before its training."""
        return {kind for kind in self.problem.budgets.limits if self.database.rows(ASSESSED, study=self.name, key=kind)}

    @cached_property
    def _id(self) -> int:
        return self.database.optuna.get_study_id_from_name(self.name)

    @cached_property
    def _choices(self) -> recording.Choices:
        return every_choice(self.problem)


def _check_same(name: str, old: Problem, new: Problem) -> None:
    if old.key == new.key:
        return
    aspects = {"data": old.data.key != new.data.key, "contexts": old.context_classes != new.context_classes}
    aspects |= {
        field: getattr(old, field) != getattr(new, field) for field in ("model", "space", "seed", "budgets", "device")
    }
    changed = " and ".join(aspect for aspect, differs in aspects.items() if differs) or "power"
    kept = " It will start from the networks that are already trained." if old.pool == new.pool else ""
    raise InputError(f"The study {name!r} has other {changed}. Give a new name with --study.{kept}")
