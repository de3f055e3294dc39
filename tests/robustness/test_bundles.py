"""Export never destroys, and users' names stay text."""

import csv
import io
import json
import shutil

import pytest

import qlsearch
from qlsearch.bundle.folder import files_in, new_bundle
from qlsearch.cli.output import plain, write_csv
from tests.searches import cli, survey_table


@pytest.fixture
def bundle(survey_bundle, tmp_path):
    return shutil.copytree(survey_bundle, tmp_path / "bundle")


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def change_manifest(bundle, change):
    manifest = json.loads((bundle / "manifest.json").read_text())
    (bundle / "manifest.json").write_text(json.dumps(manifest | change(manifest)))


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
@pytest.mark.parametrize("out", ["", "file"])
def test_export_refuses_what_is_no_bundle(survey, tmp_path, name, out):
    (tmp_path / name).write_text('{"name": "a web app"}')
    before = contents(tmp_path)
    with pytest.raises(qlsearch.InputError, match="Won't overwrite"):
        qlsearch.export(tmp_path / name if out else tmp_path, **survey.where)
    assert contents(tmp_path) == before


def test_export_replaces_its_own_files_and_keeps_the_users(survey, bundle):
    (bundle / "golden" / "mine.txt").write_text("mine")
    (bundle / "model.tflite").write_bytes(b"stale")
    assert (bundle / "samples.json").exists()
    qlsearch.export(bundle, **survey.where)
    assert (bundle / "golden" / "mine.txt").read_text() == "mine"
    assert not (bundle / "samples.json").exists()
    assert len(qlsearch.predict(bundle, survey.arguments["test"])) == 160
    assert list(bundle.parent.iterdir()) == [bundle]


def test_a_failed_export_leaves_the_old_bundle_whole(bundle):
    before = contents(bundle)
    with pytest.raises(OSError, match="full"), new_bundle(bundle) as folder:
        (folder / "model.tflite").write_bytes(b"half")
        assert contents(bundle) == before  # as a kill would leave it
        raise OSError("full")
    assert contents(bundle) == before
    assert list(bundle.parent.iterdir()) == [bundle]


def test_a_newer_bundle_is_neither_read_nor_replaced(survey, bundle):
    change_manifest(bundle, lambda manifest: {"format_version": manifest["format_version"] + 1})
    with pytest.raises(qlsearch.InputError, match="Upgrade qlsearch"):
        qlsearch.predict(bundle, survey.arguments["test"])
    with pytest.raises(qlsearch.InputError, match="Upgrade qlsearch"):
        qlsearch.export(bundle, **survey.where)


def test_names_from_a_file_never_steer_the_terminal(tmp_path):
    table = survey_table(seed=0)
    table["room"] = "\x1b[2J[red]" + table["room"]
    table.assign(**{"\x1b]0;title\x07": "text"}).to_csv(tmp_path / "survey.csv", index=False)
    said = cli("inspect", tmp_path / "survey.csv").stdout
    assert "[2J[red]room" in said
    assert all(line.isprintable() for line in said.split("\n"))


def test_predicted_names_are_no_formulas(survey, bundle):
    change_manifest(bundle, lambda manifest: {"zones": [zone | {"floor": "=1+1"} for zone in manifest["zones"]]})
    rows = csv.DictReader(io.StringIO(cli("predict", bundle, survey.arguments["test"]).stdout))
    assert {row["floor"] for row in rows} == {"'=1+1"}


@pytest.mark.parametrize(
    ("name", "cell"),
    [("-1", "-1"), ("-1+A1", "'-1+A1"), (" @SUM(A1)", "' @SUM(A1)"), ("a\r=1", "a\n=1"), ('a,"b"\nc', 'a,"b"\nc')],
)
def test_a_name_stays_one_cell_of_text(name, cell):
    write_csv(file := io.StringIO(newline=""), ["name"], [[name]])
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""))) == [["name"], [cell]]


def test_plain_keeps_letters_and_shows_controls():
    assert plain("Küche\r\x9b\u202e") == r"Küche\r\x9b\u202e"
