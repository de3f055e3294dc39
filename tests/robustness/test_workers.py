"""Several workers on one study."""

import shutil
import socket
from pathlib import Path

import pytest

import qlsearch
from qlsearch.search import attempts
from qlsearch.search.attempts import Attempt, Claims
from qlsearch.search.bucket import _shared_client
from qlsearch.search.database import Database
from qlsearch.search.store import Store
from tests.robustness.running import (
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
from tests.robustness.servers import PASSWORD, postgresql, s3
from tests.searches import cli

ATTEMPT = Attempt(key="a", move="explore", backbone={}, additions={}, precision="float32")


@pytest.fixture(scope="module")
def server():
    with postgresql() as url:
        yield url


@pytest.fixture
def bucket(monkeypatch):
    with s3(monkeypatch) as client:
        yield client
    _shared_client.cache_clear()


def check_consistent(study, networks):
    assert [attempt.state for attempt in attempts_of(study)] == ["done"] * networks
    assert states(study) == ["COMPLETE"] * networks
    assert len({trial.params["dense.width"] for trial in study.trials()}) == networks
    assert len(written(study.store.root)) == 2 * networks  # each is refitted


@needs_proc
def test_local_workers_share_the_networks(tmp_path):
    search = tiny_search(tmp_path, storage=tmp_path / "qlsearch.db", networks=3, workers=2)
    with searching(search) as process:
        until(lambda: len(owners(search)) == 2, process)
        others = children(process.pid)
        finished(process)
    assert all_gone(others)
    check_consistent(study_of(search), 3)


def test_two_workers_on_postgresql_survive_the_death_of_one(server, tmp_path):
    search = tiny_search(tmp_path, storage=server, artifacts=tmp_path / "shared", networks=4)
    with searching(search) as doomed, searching(search) as survivor:
        study = until(lambda: study_of(search), doomed)
        until(lambda: len(owners(search)) == 2 and written(study.store.root), doomed)
        doomed.kill()
        weights = written(study.store.root)
        said = finished(survivor)
    check_consistent(study, 4)
    assert weights.items() < written(study.store.root).items()

    where = ["--storage", server, "--artifacts", search["artifacts"]]
    said += cli("export", *where, "--out", tmp_path / "bundle").stdout
    said += cli("front", *where, "--study", "other", status=2).stderr
    assert "tester@127.0.0.1" in said
    assert PASSWORD not in said
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]

    qlsearch.delete("tiny", storage=server, artifacts=search["artifacts"])
    qlsearch.free(storage=server, artifacts=search["artifacts"])
    assert not written(study.store.root)


@pytest.mark.parametrize(
    "typed",
    [
        "postgresql://tester:wr0ng@{place}",
        "postgresql://tester@{place}?password=wr0ng",
        "postgresql://tester:a@wr0ng@{place}",
        "postgresql:/tester:wr0ng@{place}",
        "postgresql://tester:wr0ng/postgres",
        "host=127.0.0.1 password=wr0ng",
    ],
)
def test_a_wrong_url_keeps_its_password_secret(server, typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(qlsearch.InputError) as caught:
        Database(typed.format(place=server.partition("@")[2]), create=True)
    assert "wr0ng" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_worker_on_another_machine_is_dead_only_once_silent(server, survey, tmp_path, monkeypatch):
    monkeypatch.setattr(attempts, "BEAT_SECONDS", 0.1)
    database, problem = Database(server, create=True), survey.study().problem
    here = Claims(database, problem, tmp_path / "here")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "elsewhere")
        there = Claims(database, problem, tmp_path / "there")

    def outlived_the_silence():
        assert here.take_orphan() is None
        return database.rows(attempts.ATTEMPTS, key="a")[0].beats > 2 * attempts.SILENT_BEATS

    with there.alive():
        assert there.take(ATTEMPT, None)
        assert not here.take(ATTEMPT, None)
        until(outlived_the_silence)
    assert here.take_orphan().key == "a"  # at once, as it stopped in good order

    assert there.take(ATTEMPT.model_copy(update={"key": "b"}), None)
    assert here.take_orphan() is None
    assert until(here.take_orphan).key == "b"


def test_artifacts_in_s3_serve_a_machine_that_has_none(bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    where = {"storage": tmp_path / "qlsearch.db", "artifacts": "s3://studies/team"}
    bucket.put_object(Bucket="studies", Key="team/data/survey.csv", Body=b"a user's own")
    qlsearch.optimize(**tiny_search(tmp_path, networks=1), **where)
    first = (qlsearch.export("bundle", **where) / "model.tflite").read_bytes()
    qlsearch.free(**where)
    shutil.rmtree("studies")
    assert (qlsearch.export("bundle", **where) / "model.tflite").read_bytes() == first

    qlsearch.delete("tiny", **where)
    qlsearch.free(**where)
    left = [entry["Key"] for entry in bucket.list_objects_v2(Bucket="studies")["Contents"]]
    assert [key for key in left if "/owners/" not in key] == ["team/data/survey.csv"]


def test_machines_keep_the_first_result_in_s3(bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slow = Store.at("s3://studies")
    quick = Store(Path("other").absolute(), slow.bucket)
    assert slow.note("key", lambda: quick.note("key", lambda: "first") and "second") == "first"


def test_a_missing_bucket_is_named(bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(qlsearch.QlsearchError, match=r"Can't use s3://absent.*NoSuchBucket"):
        qlsearch.optimize(artifacts="s3://absent")
