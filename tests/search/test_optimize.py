import itertools
from dataclasses import replace

import numpy as np
import optuna
import pytest

import qlsearch
from qlsearch.devices.host import Host
from qlsearch.search.attempts import read_attempts
from qlsearch.search.worker.client import Worker
from tests.searches import SURVEY_SPACE, Searched, write_space


@pytest.fixture
def untrainable(monkeypatch):
    monkeypatch.setattr(Worker, "start", lambda _: pytest.fail("TensorFlow was started"))


def test_the_front_is_accurate_and_none_of_it_is_beaten(survey):
    rows = qlsearch.front(**survey.where)
    assert [row["recommended"] for row in rows].count(True) == 1
    assert survey.summary.recommended["test_error"] < 3.5  # guessing the centre gives 10 m
    assert survey.summary.recommended["test_zone_rate"] > 0.97
    for row, trial in itertools.product(rows, survey.study().trials()):
        assert not (trial.calibration_error < row["calibration_error"] and trial.latency_ms < row["latency_ms"])


def test_the_summary_says_what_the_figures_mean(survey):
    assert survey.summary.compared.keys() == {"recommended", "most accurate", "reference", "best without exits"}
    assert survey.summary.baseline.test_error < 3.5
    remarks = " ".join(survey.summary.remarks)
    assert "never bound" in remarks
    assert "not your phone's" in remarks


def test_the_same_call_again_trains_nothing(survey, untrainable):
    assert survey.again().front == survey.summary.front


def test_a_binding_budget_makes_another_front_from_the_same_networks(survey, tmp_path, untrainable):
    copy, largest = survey.copied(tmp_path), survey.summary.compared["most accurate"]["flops"]
    tight = copy.again(budget=f"{largest - 1}flops", networks=0)
    assert tight.study != survey.summary.study
    assert all(row["flops"] < largest for row in tight.front)
    assert "never bound" not in " ".join(tight.remarks)

    shown = optuna.load_study(study_name=tight.study, storage=f"sqlite:///{copy.storage}")
    assert shown.metric_names == ["calibration_error", "latency_ms"]
    broken = [
        (max(trial.system_attrs["constraints"]) > 0, trial.user_attrs["flops"] >= largest) for trial in shown.trials
    ]
    assert set(broken) == {(True, True), (False, False)}


def test_a_new_budget_stores_beaten_trials_only_once_it_trains(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(Host, "time", lambda _, model, feeds: [[1 / len(model)]] * len(feeds))  # so 48 beats 4
    space = SURVEY_SPACE | {"backbones": {"dense": {"width": [48, 4]}}, "compression": {"precisions": "int8"}}
    first = Searched.by(tmp_path, survey.arguments | {"space": write_space(tmp_path / "s.yaml", space), "networks": 2})

    def stored_widths(**changes):
        found = replace(first, summary=first.again(**changes))
        return {trial.params["dense.width"] for trial in found.study().trials()}

    assert stored_widths() == {48, 4}
    assert stored_widths(budget="20ms") == {48}
    assert stored_widths(budget=f"{first.summary.recommended['flops'] - 1}flops") == {48, 4}
    assert stored_widths(budget="20ms", networks=3) == {48, 4}


def test_when_nothing_fits_the_nearest_miss_is_named(survey, tmp_path):
    with pytest.raises(qlsearch.NothingFitsError, match=r"nearest miss .* against the size budget of 100 B"):
        survey.copied(tmp_path).again(budget=["100B", "30ms"])


def test_prefer_accurate_needs_no_new_study(survey, tmp_path, untrainable):
    found = survey.copied(tmp_path).again(prefer="accurate")
    assert found.study == survey.summary.study
    assert found.recommended["trial"] == found.front[-1]["trial"]


def test_a_wide_tolerance_recommends_a_faster_trial(images, tmp_path, untrainable):
    found = images.copied(tmp_path).again(max_drop=0.3)
    assert found.recommended["latency_ms"] < found.compared["reference"]["latency_ms"] / 1.2
    assert "90% confidence" in found.remarks[0]


def test_exits_give_trials_with_their_thresholds_and_a_plain_one(images):
    trials = images.study().trials()
    assert any(trial.exits == 0 for trial in trials)
    gated = [trial for trial in trials if trial.exits]
    assert gated
    for trial in gated:
        assert {"method", "threshold1"} <= trial.params.keys()
        assert trial.latency_ms == pytest.approx(np.dot(trial.shares, trial.path_ms))
        assert trial.mean_flops < trial.flops


def test_a_routed_network_runs_one_specialist(survey, tmp_path):
    space = SURVEY_SPACE | {"routing": True, "compression": {"precisions": "int8"}}
    copy = survey.copied(tmp_path)
    found = copy.again(space=write_space(tmp_path / "routed.yaml", space), networks=1)
    assert found.recommended["test_error"] < 3.5
    bundle = qlsearch.export(tmp_path / "bundle", storage=copy.storage)
    answers = qlsearch.predict(bundle, survey.arguments["test"])
    assert answers.groupby("floor")["exit"].agg(set).to_dict() == {"0": {0}, "1": {1}}
    assert set(qlsearch.predict(bundle, survey.arguments["test"], context="1")["floor"]) == {"1"}


def test_no_quantize_keeps_float32_and_labels_can_be_the_target(survey, tmp_path):
    copy = survey.copied(tmp_path)
    found = copy.again(quantize=False, target="label", networks=1)
    assert found.recommended["params"]["precision"] == "float32"
    assert found.recommended["test_error"] < 0.25
    problem = qlsearch.verbs.opening.open_study(found.study, copy.storage, None).problem
    assert len(read_attempts(copy.study().database, problem)) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"networks": -1}, "--networks"),
        ({"max_drop": 5}, "--max-drop"),
        ({"colum": "x=a"}, "Did you mean 'column'"),
        ({"data": "absent.csv"}, "absent.csv"),
        ({"test": "test.csv"}, "--test needs --data"),
        ({"input_scale": "1/255"}, "need --model"),
        ({"device": "pi@board"}, "ssh://pi@board"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    with pytest.raises(qlsearch.InputError, match=message):
        qlsearch.optimize(**arguments, storage=tmp_path / "studies.db")


def test_sensor_windows_as_arrays(tmp_path):
    """Two channels in very different units; only the small one tells the classes apart."""
    random, labels = np.random.default_rng(0), np.arange(900) % 3
    wave = 0.01 * np.sin(np.arange(64) * (labels[:, None] + 1) / 3 + random.uniform(0, 6, (900, 1)))
    windows = np.stack([random.normal(1000, 50, wave.shape), wave], axis=2).astype(np.float32)
    space = {
        "backbones": {"cnn": {"width": 8}},
        "compression": {"precisions": "int8"},
        "training": {"examples": 10_000},
    }
    storage = tmp_path / "studies.db"
    found = qlsearch.optimize(
        (windows, labels), space=write_space(tmp_path / "s.yaml", space), networks=1, storage=storage
    )
    assert found.recommended["test_error"] < 0.05
    answers = qlsearch.predict(qlsearch.export(tmp_path / "bundle", storage=storage), windows[:30])
    assert np.mean(answers["label"].astype(int) == labels[:30]) > 0.9
