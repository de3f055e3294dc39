"""Changing, moving, deleting and freeing studies."""

import shutil

import optuna
import pytest

import qlsearch
from qlsearch.search.database import FORMAT, FORMAT_VERSION, Database
from tests.robustness.running import attempts_of, written
from tests.searches import SURVEY_SPACE, survey_table, write_space


@pytest.fixture
def own(survey, tmp_path):
    """A copy, with that one study."""
    copy = survey.copied(tmp_path)
    for study in qlsearch.studies(storage=copy.storage):
        if study["study"] != copy.summary.study:
            qlsearch.delete(study["study"], storage=copy.storage)
    return copy


def exported(folder, **where):
    return (qlsearch.export(folder / "bundle", **where) / "model.tflite").read_bytes()


def one_reading_changed(folder):
    table = survey_table(seed=0)
    table.iloc[5, 3] = -41
    table.to_csv(folder / "train.csv", index=False)
    return folder / "train.csv"


CHANGES = {
    "data": one_reading_changed,
    "space": lambda folder: write_space(folder / "space.yaml", SURVEY_SPACE | {"localization": {"places": 9}}),
    "seed": lambda _: 1,
    "budget": lambda _: "20ms",
}


@pytest.mark.parametrize("aspect", CHANGES)
def test_a_change_never_enters_a_named_study(own, aspect):
    before = qlsearch.front(**own.where)
    with pytest.raises(qlsearch.InputError, match=f"has other .*{aspect}.*--study"):
        own.again(study=own.summary.study, **{aspect: CHANGES[aspect](own.folder)})
    assert qlsearch.front(**own.where) == before


def test_changed_data_under_the_same_name_starts_from_nothing(own):
    with pytest.raises(qlsearch.QlsearchError, match="No network was finished"):
        own.again(data=one_reading_changed(own.folder), networks=0, time=0.01)
    new, old = qlsearch.studies(storage=own.storage)
    assert new["trials"] == 0
    assert new["networks"] != old["networks"]


def test_a_moved_folder_opens_and_exports(own):
    before = exported(own.folder, **own.where)
    moved = own.storage.parent.rename(own.folder / "100% moved? é #1")
    assert exported(own.folder, storage=moved / own.storage.name) == before
    stored = b"".join(path.read_bytes() for path in moved.rglob("*") if path.is_file())
    assert str(own.folder.parent).encode() not in stored


def test_a_database_without_its_artifacts_says_so(own):
    shutil.rmtree(own.study().store.root)
    with pytest.raises(qlsearch.QlsearchError, match="together with its artifacts folder"):
        exported(own.folder, **own.where)


def test_a_newer_database_is_refused(own):
    Database(own.storage, create=False).change(FORMAT.update().values(version=FORMAT_VERSION + 1))
    for verb in (lambda: qlsearch.front(**own.where), own.again):
        with pytest.raises(qlsearch.InputError, match="Upgrade qlsearch"):
            verb()


def test_another_file_is_not_taken_for_a_database(tmp_path):
    (file := tmp_path / "survey.csv").write_text(text := "x,y\n" * 100)
    with pytest.raises(qlsearch.InputError, match="not a database"):
        qlsearch.optimize(storage=file)
    assert file.read_text() == text


def test_free_keeps_what_the_remaining_study_needs(own):
    store, first = own.study().store, own.summary.study
    own.again(budget="20ms", study="second")
    where = {"storage": own.storage, "study": "second"}
    before, weights = exported(own.folder, **where), written(store.root)
    (left_by_a_kill := store.root / "weights" / f".partial-{'0' * 32}.npz").write_bytes(b"half")
    (users := store.root / "data" / "survey.csv").write_text("a user's own")

    qlsearch.delete(first, storage=own.storage)
    assert qlsearch.free(storage=own.storage) >= len(b"half")
    assert not left_by_a_kill.exists()
    assert [study["study"] for study in qlsearch.studies(storage=own.storage)] == ["second"]
    assert exported(own.folder, **where) == before

    kept = written(store.root)
    own.again(budget="20ms", study="second", networks=own.arguments["networks"] + 1)
    assert kept.items() < written(store.root).items()
    assert not (weights.keys() - kept.keys()) & written(store.root).keys()

    qlsearch.delete("second", storage=own.storage)
    qlsearch.free(storage=own.storage)
    left = (path for path in store.root.rglob("*") if path.is_file() and path.parent.name not in ("locks", "owners"))
    assert list(left) == [users]


def test_free_spares_a_folder_that_another_database_uses(own):
    store = own.study().store
    with pytest.raises(qlsearch.InputError, match="needs --data"):
        qlsearch.optimize(test="unread.csv", storage=own.folder / "other.db", artifacts=store.root)
    with pytest.raises(qlsearch.InputError, match="Another database"):
        qlsearch.free(storage=own.folder / "other.db", artifacts=store.root)


def test_a_study_deleted_in_the_dashboard_is_gone_and_can_begin_again(own):
    study = own.study()
    optuna.delete_study(study_name=study.name, storage=study.database.optuna)
    assert qlsearch.studies(storage=own.storage) == []
    assert own.again(networks=0).front

    optuna.delete_study(study_name=study.name, storage=study.database.optuna)
    qlsearch.free(storage=own.storage)
    assert not attempts_of(study)
