"""What a user gets who installs a wheel, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from build import ProjectBuilder

ROOT = Path(__file__).parents[1]
PRESETS = sorted((ROOT / "search_spaces").glob("*.yaml"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return ProjectBuilder(ROOT).build("wheel", tmp_path_factory.mktemp("wheel"))


def test_the_wheel_holds_the_presets_and_every_file_of_the_package(wheel):
    files = [path for path in (ROOT / "qlsearch").rglob("[!.]*") if path.is_file() and "__pycache__" not in path.parts]
    expected = {path.relative_to(ROOT).as_posix() for path in files}
    expected |= {f"qlsearch/space/presets/{preset.name}" for preset in PRESETS}
    assert {"qlsearch/apps/web/index.html", "qlsearch/apps/android/Engine.kt"} < expected
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_installed_command_lists_the_presets(wheel, tmp_path):
    target = tmp_path / "installed"
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", target, wheel], check=True)
    # A preset that only this copy has, so that an answer from the checkout can't pass.
    (target / "qlsearch/space/presets/installed-only.yaml").write_bytes(PRESETS[0].read_bytes())
    environment = os.environ | {"PYTHONPATH": str(target), "COLUMNS": "200"}
    listing = subprocess.check_output([target / "bin/qlsearch", "spaces"], cwd=tmp_path, env=environment, text=True)
    for name in ["installed-only", *(preset.stem for preset in PRESETS)]:
        assert name in listing


def test_an_editable_install_copies_nothing_that_could_shadow_the_checkout(tmp_path):
    with ZipFile(ProjectBuilder(ROOT).build("editable", tmp_path)) as archive:
        assert [Path(name).suffix for name in archive.namelist() if ".dist-info/" not in name] == [".pth"]
