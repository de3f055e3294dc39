import csv
import io
import json

import pytest

from tests.searches import cli, flags

PROMISED = "trial recommended exits latency_ms latency_p95_ms flops size_bytes calibration_error test_error params"


def test_the_main_job_prints_its_front_and_the_next_commands(survey, tmp_path):
    done = cli("optimize", *flags(survey.arguments), cwd=survey.copied(tmp_path).folder)
    for words in ("recommended", "most accurate", "best without exits", "Sorensen", "qlsearch export --study"):
        assert words in done.stdout
    assert "Split by whole points" in done.stderr
    assert "tensorflow" not in done.stderr.lower()


def test_front_as_json_and_csv(survey):
    rows = json.loads(cli("front", "--json", cwd=survey.folder).stdout)
    assert all(row.keys() >= set(PROMISED.split()) for row in rows)
    table = list(csv.DictReader(io.StringIO(cli("front", "--csv", cwd=survey.folder).stdout)))
    assert [(int(row["trial"]), json.loads(row["params"])) for row in table] == [
        (r["trial"], r["params"]) for r in rows
    ]


def test_export_predict_evaluate_and_calibrate(survey, tmp_path):
    cli("export", *flags(survey.where), "--out", "bundle", cwd=tmp_path)
    cli("predict", "bundle", survey.arguments["test"], "--out", "answers.csv", cwd=tmp_path)
    answers = list(csv.DictReader((tmp_path / "answers.csv").read_text().splitlines()))
    assert (len(answers), list(answers[0])) == (160, ["x", "y", "floor", "confidence", "exit", "fix"])
    figures = json.loads(cli("evaluate", "bundle", survey.arguments["test"], "--json", cwd=tmp_path).stdout)
    assert figures["error"] == pytest.approx(survey.summary.recommended["test_error"], abs=1e-4)
    assert "keeps accuracy" in cli("calibrate", "bundle", cwd=tmp_path).stdout


@pytest.mark.parametrize("command", ["--help", "front", "predict", "export", "calibrate"])
def test_tensorflow_is_not_imported(command, survey, survey_bundle, tmp_path):
    if command in ("export", "calibrate"):
        survey_bundle = tmp_path / "bundle"
        cli("export", "--out", survey_bundle, cwd=survey.folder)
    words = {
        "predict": [survey_bundle, survey.arguments["test"]],
        "export": ["--out", survey_bundle],
        "calibrate": [survey_bundle],
    }
    log = cli(command, *words.get(command, ()), cwd=survey.folder, python=("-X", "importtime")).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"tensorflow", "keras"}


def test_exit_statuses(survey, tmp_path):
    assert "no study" in cli("front", cwd=tmp_path, status=2).stderr
    assert "budget" in cli("optimize", "--budget", "fast", cwd=tmp_path, status=2).stderr
    assert "no finished trial 999" in cli("export", "--trial", 999, "--out", "x", cwd=survey.folder, status=2).stderr
    assert not list(tmp_path.iterdir())
    arguments = flags(survey.arguments | {"budget": "10flops"})
    assert "nearest miss" in cli("optimize", *arguments, cwd=tmp_path, status=3).stderr


def test_a_printed_space_is_the_preset():
    assert "survey" in cli("spaces").stdout
    assert cli("spaces", "survey").stdout.startswith("# ")
