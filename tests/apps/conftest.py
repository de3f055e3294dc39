import shutil

import pytest

from tests.apps.bundles import routed_survey


@pytest.fixture(scope="session")
def routed_bundle(tmp_path_factory):
    return routed_survey(tmp_path_factory.mktemp("routed"))


@pytest.fixture(params=["survey_bundle", "image_bundle"])
def exported(request, tmp_path):
    """A copy of a bundle that a real search exported."""
    return shutil.copytree(request.getfixturevalue(request.param), tmp_path / "bundle")
