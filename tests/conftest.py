"""Small real searches that many tests share. Each runs once."""

from dataclasses import replace

import pytest

import qlsearch
from qlsearch.devices.host import Host
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.policy.policy import Policy
from qlsearch.search.attempts import read_attempts
from tests.searches import IMAGE_SPACE, SURVEY_SPACE, Searched, write_images, write_space, write_survey


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    arguments = {
        "data": write_survey(folder / "train.csv", seed=0),
        "test": write_survey(folder / "test.csv", seed=1, scans=1),
        "space": write_space(folder / "space.yaml", SURVEY_SPACE),
        "budget": "30ms",
        "networks": 3,
    }
    return Searched.by(folder, arguments)


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    arguments = {"data": write_images(folder / "shapes.npz"), "space": write_space(folder / "space.yaml", IMAGE_SPACE)}
    searched = Searched.by(folder, arguments | {"networks": 1})
    # Whether the search keeps a policy with both heads on depends on its timings, and many tests need one.
    study = searched.study()
    (attempt,) = read_attempts(study.database, study.problem)
    assessor = study.assessor(Host(DeviceOptions()))
    study.record([assessor.trial(assessor.scorer.tempered(attempt.network), Policy(thresholds=(0.2, 0.3)))])
    return replace(searched, summary=qlsearch.summary(**searched.where))


@pytest.fixture(scope="session")
def survey_bundle(survey):
    return qlsearch.export(survey.folder / "bundle", include_samples=True, **survey.where)


@pytest.fixture(scope="session")
def image_bundle(images):
    """With as many exits as any trial has."""
    trial = max(images.study().trials(), key=lambda trial: trial.exits)
    return qlsearch.export(images.folder / "bundle", trial=trial.number, stages=True, **images.where)
