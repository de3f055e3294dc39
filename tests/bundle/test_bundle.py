import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils

import qlsearch
from qlsearch.bundle.link import uncertainty_model
from qlsearch.bundle.running import run_rows
from qlsearch.policy.policy import METHODS
from tests.searches import shape_images, survey_table


def manifest_of(bundle):
    return json.loads((bundle / "manifest.json").read_bytes())


def signature_of(bundle):
    return Interpreter(str(bundle / "model.tflite")).get_signature_runner()


def operators_in(file):
    return {
        flatbuffer_utils.get_builtin_code_from_operator_code(c)
        for c in flatbuffer_utils.read_model(str(file)).operatorCodes
    }


def test_bare_litert_reproduces_the_studys_test_error(survey, survey_bundle):
    manifest, run, table = (
        manifest_of(survey_bundle),
        signature_of(survey_bundle),
        pd.read_csv(survey.arguments["test"]),
    )
    controls = {"thresholds": np.float32(manifest["thresholds"])} if manifest["thresholds"] else {}
    scans = table[manifest["features"]].replace(100, manifest["missing_value"]).to_numpy(np.float32)
    outputs = [run(input=scan[None], **controls) for scan in scans]
    assert outputs[0].keys() == {"probabilities", "exit", "position", "zone", "valid"}
    positions = np.array([each["position"][0] for each in outputs]) + manifest["origin"]
    error = np.linalg.norm(positions - table[["x", "y"]], axis=1).mean()
    assert error == pytest.approx(survey.summary.recommended["test_error"], abs=1e-4)
    assert qlsearch.evaluate(survey_bundle, survey.arguments["test"])["error"] == pytest.approx(error, abs=1e-4)


@pytest.mark.parametrize("name", ["survey_bundle", "image_bundle"])
def test_the_readmes_snippet_runs_on_builtin_operators(name, request):
    bundle = request.getfixturevalue(name)
    snippet = re.search(r"```python\n(.*?)```", (bundle / "README.md").read_text(), re.DOTALL)[1]
    assert subprocess.run([sys.executable, "-c", snippet], cwd=bundle, capture_output=True, check=True).stdout.strip()
    assert schema.BuiltinOperator.CUSTOM not in operators_in(bundle / "model.tflite")


def test_samples_ship_only_on_request(survey, survey_bundle, tmp_path):
    assert (survey_bundle / "samples.json").exists()
    assert not list(qlsearch.export(tmp_path / "bundle", **survey.where).glob("samples*"))


def test_a_scan_that_hears_nothing_has_no_fix(survey_bundle, tmp_path):
    table = survey_table(seed=3, scans=1).iloc[:20, :24]
    table.iloc[1] = 100
    table.to_csv(tmp_path / "scans.csv", index=False)
    answers = qlsearch.predict(survey_bundle, tmp_path / "scans.csv")
    assert answers["fix"].tolist() == answers["x"].notna().tolist() == [True, False, *[True] * 18]
    assert answers["x"][0] == pytest.approx(500_000, abs=6)


def test_thresholds_choose_the_exit(image_bundle):
    run, pixels = signature_of(image_bundle), shape_images(1, 0)[0].astype(np.float32)
    exits = len(manifest_of(image_bundle)["thresholds"])
    for path in range(exits + 1):
        thresholds = np.float32([1 if level >= path else -1 for level in range(exits)])
        assert run(input=pixels, thresholds=thresholds)["exit"].item() == path


def test_stages_without_control_flow_give_the_files_answer(image_bundle):
    manifest, pixels = manifest_of(image_bundle), shape_images(30, 2)[0].astype(np.float32)
    values, last = pixels, manifest["stages"][-1]
    for name in last["files"]:
        assert schema.BuiltinOperator.IF not in operators_in(image_bundle / name)
        (values,) = run_rows((image_bundle / name).read_bytes(), values).values()
    found = run_rows((image_bundle / last["readout"]).read_bytes(), values)["probabilities"]
    every_exit_off = {"thresholds": np.float32([-1] * len(manifest["thresholds"]))}
    expected = run_rows((image_bundle / "model.tflite").read_bytes(), pixels, every_exit_off)["probabilities"]
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_a_file_that_disagrees_with_the_study_is_not_exported(images, tmp_path, monkeypatch):
    from qlsearch.verbs import export

    link = export.linked
    worst = max(images.study().trials(), key=lambda trial: (trial.exits == 0, trial.test_error))
    best = min(images.study().trials(), key=lambda trial: (trial.exits, trial.test_error))
    monkeypatch.setattr(export, "linked", lambda setting, _, method: link(setting, worst.network, method))
    with pytest.raises(qlsearch.QlsearchError, match="otherwise than the study"):
        qlsearch.export(tmp_path / "bundle", trial=best.number, **images.where)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", METHODS)
def test_uncertainty_follows_its_formula(method):
    chances = np.r_[np.random.default_rng(0).dirichlet([0.4] * 5, 50), np.eye(5)[:1], [[0.2] * 5]].astype(np.float32)
    second, first = np.sort(chances)[:, -2:].T
    entropy = -(chances * np.log(chances + 1e-30)).sum(axis=1) / np.log(5)
    expected = {"least_confidence": (1 - first) * 5 / 4, "margin": 1 - first + second, "ratio": second / first}
    found = run_rows(uncertainty_model(5, method), chances)["doubt"][:, 0]
    np.testing.assert_allclose(found, expected.get(method, entropy), atol=1e-5)
    assert found[-2:] == pytest.approx([0, 1], abs=1e-5)


@pytest.fixture
def movable(image_bundle, tmp_path):
    return shutil.copytree(image_bundle, tmp_path / "bundle")


def test_calibrate_sets_a_point_within_the_budget(movable):
    unbound = qlsearch.calibrate(movable)
    times = [point["latency_ms"] for point in unbound["operating_points"]]
    budget = (min(times) * max(times)) ** 0.5
    result = qlsearch.calibrate(movable, budget=f"{budget}ms", budget_on="mean")
    chosen = result["operating_points"][result["chosen"]]
    assert chosen["latency_ms"] <= budget
    assert manifest_of(movable)["thresholds"] == list(chosen["thresholds"])
    with pytest.raises(qlsearch.NothingFitsError, match="nearest needs"):
        qlsearch.calibrate(movable, budget="1ns")
    assert manifest_of(movable)["thresholds"] == list(chosen["thresholds"])


def test_calibrate_sweeps_anew_on_the_users_data(movable):
    data = shape_images(1500, 9)
    result = qlsearch.calibrate(movable, data=data)
    chosen = result["operating_points"][result["chosen"]]
    assert chosen["keeps_accuracy"]
    assert qlsearch.evaluate(movable, data)["path_shares"] == pytest.approx(chosen["shares"], abs=0.005)
