import pytest

from tests.reporting.elsewhere import Board


@pytest.fixture(autouse=True)
def quick_host(monkeypatch):
    """No test here is about how the host is measured."""
    monkeypatch.setattr("qlsearch.devices.host.Host.time", lambda _, model, feeds: [[0.125] * 5 for _ in feeds])
    monkeypatch.setattr("qlsearch.devices.host.Host.peak_memory", Board.peak_memory)


@pytest.fixture
def own_images(images, tmp_path):
    return images.copied(tmp_path / "images")


@pytest.fixture
def own_survey(survey, tmp_path):
    return survey.copied(tmp_path / "survey")
