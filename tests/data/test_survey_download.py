"""Surveys asked for by name, served here from loopback."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from qlsearch.data.survey import download
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.read import read_survey
from qlsearch.errors import InputError

TABLES = {"uji": b"WAP001,WAP002,x,y\n-50,100,1,2\n", "uji-test": b"WAP001,WAP002,x,y\n100,-60,3,4\n"}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    path = tmp_path / "made-up.zip"
    with zipfile.ZipFile(path, "w") as packed:
        for name, table in TABLES.items():
            member = download.NAMED_SURVEYS[name][0]
            packed.writestr(f"folder/{member}", table)
            monkeypatch.setitem(download.NAMED_SURVEYS, name, (member, hashlib.sha256(table).hexdigest()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(download, "ARCHIVE_URL", f"http://127.0.0.1:{server.server_port}/{path.name}")
        monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield path
        server.shutdown()


def test_one_download_serves_both_names(archive):
    assert read_survey(["uji"], SurveyOptions()).positions.tolist() == [[1, 2]]
    archive.unlink()
    assert read_survey(["uji-test"], SurveyOptions()).positions.tolist() == [[3, 4]]


def test_a_wrong_download_is_refused_and_not_kept(archive):
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("trainingData.csv", TABLES["uji-test"])
    with pytest.raises(InputError, match="SHA-256"):
        read_survey(["uji"], SurveyOptions())
    assert not list((archive.parent / "cache").iterdir())


def test_a_failed_download_says_what_to_do(archive):
    archive.unlink()
    with pytest.raises(InputError, match=r"Get trainingData\.csv from"):
        read_survey(["uji"], SurveyOptions())
