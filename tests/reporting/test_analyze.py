"""The analyses of a study."""

import json

import numpy as np
import pytest

import qlsearch
from qlsearch.bundle.running import run_rows
from qlsearch.policy.policy import METHODS, Policy
from qlsearch.search.measuring import linked
from tests.reporting.elsewhere import Board, deepest, on_board, plain, routed, scouted
from tests.searches import cli, flags


def analysed(searched, study, trial, **options):
    return qlsearch.analyze(study.name, trial=trial.number, storage=searched.storage, **options)


@pytest.fixture
def board_at_hand(monkeypatch):
    monkeypatch.setattr("qlsearch.verbs.analyze.connect", lambda *_: Board())


def test_each_combination_has_the_figures_of_its_own_file(own_images):
    study = own_images.study()
    trial, dataset = deepest(study), study.setting.dataset
    rows = analysed(own_images, study, trial)["combinations"]
    assert [row["exits"] for row in rows] == [[], [1], [2], [1, 2]]
    assert not any(row["estimated"] for row in rows)

    model, test = linked(study.setting, trial.network, trial.policy.method), dataset.summary.test
    for row in rows:  # the whole file with the other exits switched off answers alike
        thresholds = np.full(2, -1, np.float32)
        thresholds[[exit - 1 for exit in row["exits"]]] = row["thresholds"]
        answers = run_rows(model, dataset.inputs[test], {"thresholds": thresholds})["probabilities"].argmax(axis=1)
        assert np.mean(answers != dataset.truth.labels[test]) == pytest.approx(row["test_error"], abs=0.002)
        assert row["within_tolerance"] == (row["calibration_error"] - rows[0]["calibration_error"] - 0.01 <= 0)
        assert row["peak_memory_bytes"] == 2 * row["size_bytes"]
    assert rows[0]["size_bytes"] < rows[1]["size_bytes"] < rows[3]["size_bytes"] == len(model)
    assert any(row["within_tolerance"] and row["shares"][0] > 0.1 for row in rows[1:])


def test_depth_and_thresholds_meet_at_their_ends(own_images):
    study = own_images.study()
    found = analysed(own_images, study, deepest(study))
    first, _, last = found["depth"]
    assert [(row["ends_at"], row["layers"]) for row in found["depth"]] == [(1, 2), (2, 4), (None, 6)]
    assert first["calibration_error"] > last["calibration_error"]
    for method in METHODS:
        rows = [row for row in found["sensitivity"] if row["method"] == method]
        leaving = [row["shares"][0] for row in rows]
        assert leaving == sorted(leaving) and leaving[-1] == 1
        assert rows[0]["test_error"] == pytest.approx(last["test_error"], abs=0.002)
        assert rows[-1]["test_error"] == first["test_error"]
        assert {row["estimated"] for row in rows} == {method != found["method"]}
    for row in found["trials_by_depth"]:
        rivals = [trial for trial in study.trials() if not trial.exits and trial.flops == row["flops"]]
        assert row["calibration_error"] == min(trial.calibration_error for trial in rivals)
    assert found["trials_by_depth"] and not found["baselines"]


def test_nothing_is_chosen_on_the_test_part(own_images):
    study = own_images.study()
    before = analysed(own_images, study, deepest(study))
    _, path = study.setting.dataset.files
    columns = dict(np.load(path))
    columns["labels"][study.problem.data.test] = 0
    np.savez(path, **columns)
    after = analysed(own_images, study, deepest(study))
    for part in ("depth", "trials_by_depth", "sensitivity", "combinations"):
        for old, new in zip(before[part], after[part], strict=True):
            assert old.pop("test_error") != new.pop("test_error")
            assert old == new


def test_every_latency_comes_from_the_named_device(own_images, board_at_hand):
    study = own_images.study()
    found = analysed(own_images, study, deepest(study), device="ssh://board")
    rows = [row for part in ("depth", "trials_by_depth", "sensitivity", "combinations") for row in found[part]]
    assert found["device"] == Board.name
    assert min(row["latency_ms"] for row in rows) >= 100


def test_an_absent_device_gives_estimates_until_it_has_been_used(own_images, monkeypatch):
    trial = deepest(own_images.study())
    study = on_board(own_images.study(), "board", [(trial.network, trial.policy)])
    found = analysed(own_images, study, deepest(study))
    assert [row["estimated"] for row in found["combinations"]] == [True, True, True, False]
    assert {row["peak_memory_bytes"] for row in found["combinations"]} == {None}
    first, second, last = (row["latency_ms"] for row in found["depth"])
    assert first == pytest.approx(100) and first < second < 200 < last < 300  # less the heads that no longer run

    with monkeypatch.context() as patch:
        patch.setattr("qlsearch.verbs.analyze.connect", lambda *_: Board())
        measured = analysed(own_images, study, deepest(study), device="ssh://board")
    assert not any(row["estimated"] for row in measured["combinations"] + measured["depth"])
    assert analysed(own_images, study, deepest(study)) == measured


def test_by_default_a_trial_with_exits_stands_in_for_one_without(own_images):
    network = deepest(own_images.study()).network
    careful, careless = Policy(thresholds=(0.0, 0.0)), Policy(thresholds=(0.99, 0.99))
    study = on_board(own_images.study(), "board", [(plain(network), Policy()), (network, careless), (network, careful)])
    assert study.standing().recommendation.trial.number == 0
    assert qlsearch.analyze("board", storage=own_images.storage)["trial"] == 2


@pytest.mark.parametrize(("arrange", "combinations"), [(routed, 4), (scouted, 7)])
def test_routers_and_many_exits(own_images, arrange, combinations):
    pair = arrange(deepest(own_images.study()).network)
    study = on_board(own_images.study(), "board", [pair], context_classes=dict.fromkeys("abcd", (0, 1, 2, 3)))
    found = qlsearch.analyze("board", storage=own_images.storage)
    assert len(found["combinations"]) == combinations and len(found["depth"]) == deepest(study).exits + 1
    for row in found["combinations"]:
        assert len(row["shares"]) == len(row["exits"]) + 1 and sum(row["shares"]) == pytest.approx(1)


def test_the_command_prints_tables_or_json_without_tensorflow(own_images):
    trial = deepest(own_images.study())
    on_board(own_images.study(), "board", [(trial.network, trial.policy)])
    words = ["analyze", *flags({"storage": own_images.storage})]
    done = cli(*words, python=["-X", "importtime"])
    assert " tensorflow\n" not in done.stderr
    assert "on a board. Those marked ~ are estimated" in done.stdout and "~100 ms" in done.stdout
    assert json.loads(cli(*words, "--json").stdout) == qlsearch.analyze(storage=own_images.storage)


@pytest.mark.parametrize(("options", "message"), [({"trial": 9999}, "no finished trial"), ({"threads": 2}, "--device")])
def test_bad_input_is_named(own_images, options, message):
    with pytest.raises(qlsearch.InputError, match=message):
        qlsearch.analyze(**own_images.where, **options)
