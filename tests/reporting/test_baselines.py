"""The classical baselines of a survey."""

import numpy as np
import pytest

import qlsearch
from qlsearch.reporting import baselines
from qlsearch.reporting.baselines import classical_baselines
from qlsearch.search.store import Store
from qlsearch.verbs.problems import Given
from tests.searches import write_survey


@pytest.fixture
def prepared(tmp_path):
    store = Store(tmp_path / "store")
    given = Given.of(write_survey(tmp_path / "train.csv", 0), write_survey(tmp_path / "test.csv", 1, scans=1), {})
    return lambda target=None: (store, given.dataset(store, 0, target).summary)


def test_an_analysis_sets_the_baselines_beside_the_network(own_survey):
    rows = qlsearch.analyze(**own_survey.where)["baselines"]
    assert [row["name"].split()[0] for row in rows][:4] == ["Euclidean", "SVR", "Sorensen", "trial"]
    assert rows[2]["test_error"] == own_survey.summary.baseline.test_error
    # The site is 30 x 24 m, so guessing its middle would be about 10 m off.
    assert all(0 < row["test_error"] < 4 and row["test_zone_rate"] > 0.9 for row in rows)


def test_plain_neighbours_agree_with_a_count_by_hand(prepared, monkeypatch):
    monkeypatch.setattr(baselines, "NEIGHBOUR_COUNTS", (1,))
    store, data = prepared()
    dataset = store.dataset(data)
    scans, positions = dataset.inputs, dataset.truth.positions
    nearest = np.linalg.norm(scans[data.test, None] - scans[: data.final_rows], axis=2).argmin(axis=1)
    expected = np.linalg.norm(positions[nearest] - positions[data.test], axis=1).mean()
    assert classical_baselines(store, data).baselines[0].test_error == pytest.approx(expected, abs=0.05)  # ties


def test_settings_are_not_chosen_on_the_test_part(prepared):
    store, data = prepared()
    before = classical_baselines(store, data).baselines
    columns = dict(np.load(path := store.dataset(data).files[1]))
    columns["positions"][data.test] = (15, 12)  # here the smoothest settings would win
    np.savez(path, **columns)
    assert classical_baselines(store, data).baselines == before, "the result is cached"
    for note in (store.root / "notes").iterdir():
        note.unlink()
    after = classical_baselines(store, data).baselines
    assert [each.name for each in after] == [each.name for each in before]
    assert after[0].test_error > before[0].test_error


def test_a_large_survey_is_subsampled_and_says_so(prepared, monkeypatch):
    whole = classical_baselines(*prepared())
    monkeypatch.setattr(baselines, "MOST_SUPPORT_ROWS", 30)
    few = classical_baselines(*prepared())
    assert not whole.notes and "a random 30 of the 640 scans" in few.notes[0]
    assert few.baselines[0] == whole.baselines[0] and few.baselines[1].test_error > whole.baselines[1].test_error


def test_labels_get_a_classifier_unless_there_are_too_many(prepared, monkeypatch):
    _, machine = classical_baselines(*prepared("label")).baselines
    assert machine.name.startswith("SVM") and machine.test_error < 0.2
    monkeypatch.setattr(baselines, "MOST_SUPPORT_CLASSES", 3)
    found = classical_baselines(*prepared("label"))
    assert len(found.baselines) == 1 and "left out" in found.notes[0]
