"""Ctrl-C, kill -9, failing networks and a full disk."""

import os
import resource
import signal

import numpy as np
import pytest

import qlsearch
from qlsearch.search.worker.client import JobError, Worker
from tests.robustness.running import (
    SPACE,
    all_gone,
    attempts_of,
    children,
    finished,
    needs_proc,
    owners,
    searching,
    states,
    study_of,
    tiny_search,
    until,
    written,
)
from tests.searches import shape_images, write_space

pytestmark = needs_proc


@pytest.fixture
def search(tmp_path):
    return tiny_search(tmp_path, storage=tmp_path / "studies" / "qlsearch.db")


def training_after(count, search, process):
    """Waits until `count` networks have their trials, and another is in training."""
    study = until(lambda: study_of(search), process)
    until(lambda: len(study.standing().trials) >= count and owners(search), process)
    return study


def test_ctrl_c_and_then_kill_lose_nothing(search, tmp_path):
    search["networks"] = 4
    with searching(search) as process:
        study = training_after(1, search, process)
        assert qlsearch.front(storage=search["storage"])  # while the search writes
        with pytest.raises(qlsearch.QlsearchError, match="A search is using"):
            qlsearch.free(storage=search["storage"])
        trainers = children(process.pid)
        process.send_signal(signal.SIGINT)
        said = finished(process, status=130)
    assert "recommended" in said
    assert "The same command goes on" in said
    assert all_gone(trainers)

    with searching(search) as process:
        training_after(len(study.standing().trials) + 1, search, process)
        trainers = children(process.pid)
    assert all_gone(trainers)
    kept, weights = study.trials(), written(study.store.root)
    assert len(kept) < 4
    qlsearch.export(tmp_path / "bundle", storage=search["storage"])

    qlsearch.optimize(**search)
    study = study_of(search)
    assert study.trials()[: len(kept)] == kept
    assert states(study) == ["COMPLETE"] * 4
    assert [attempt.state for attempt in attempts_of(study)] == ["done"] * 4
    assert weights.items() < written(study.store.root).items()


def test_a_killed_training_process_fails_only_its_trial(search):
    with searching(search | {"networks": 3}) as process:
        study = training_after(1, search, process)
        (trainer,) = children(process.pid)
        os.kill(trainer, signal.SIGKILL)
        finished(process)
    assert sorted(states(study)) == ["COMPLETE", "COMPLETE", "FAIL"]
    (failed,) = (trial for trial in study.database.optuna.get_all_trials(study._id) if trial.state.name == "FAIL")
    assert "lack of memory" in failed.user_attrs["reason"]


def test_a_diverging_loss_is_named(tmp_path):
    pixels, labels = shape_images(3000, 0)
    inputs = pixels.reshape(3000, -1) * np.float32(1e-10)
    inputs[2:6] = 3e38  # outliers that the sampled statistics miss, so that they overflow when scaled
    space = write_space(tmp_path / "space.yaml", SPACE)
    search = {"storage": tmp_path / "qlsearch.db", "study": "diverging"}
    with pytest.raises(qlsearch.QlsearchError, match="Training diverged"):
        qlsearch.optimize((inputs, labels), space=space, networks=2, **search)
    assert states(study_of(search)) == ["FAIL", "FAIL"]


def test_a_broken_tensorflow_is_not_the_fault_of_a_network(tmp_path, monkeypatch):
    (tmp_path / "keras.py").write_text("raise ImportError('half installed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Worker() as worker, pytest.raises(qlsearch.QlsearchError, match=r"did not start.*half installed") as caught:
        worker.call("build")
    assert not isinstance(caught.value, JobError)


def test_a_full_disk_stops_the_search_and_fails_no_network(tmp_path):
    wide = SPACE | {"backbones": {"dense": SPACE["backbones"]["dense"] | {"width": 1024, "depth": 2}}}
    search = tiny_search(tmp_path, wide, storage=tmp_path / "qlsearch.db", networks=1)

    def limit():  # enough for the database and the data, and not for the weights
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    with searching(search, preexec_fn=limit) as process:
        assert "File too large. Studies keep all that was finished." in finished(process, status=1)
    assert not list(tmp_path.glob("*.artifacts/weights/*"))
    qlsearch.optimize(**search)
    assert states(study_of(search)) == ["COMPLETE"]
