"""The report, in Chromium."""

from contextlib import contextmanager

import numpy as np
import pytest

import qlsearch
from qlsearch.data.targets import UNKNOWN, Zone
from qlsearch.devices.browser.chromium import chromium, find_chromium
from qlsearch.reporting.markup import document
from qlsearch.reporting.mistakes import MOST_CLASSES, confusions
from qlsearch.space.budget import parse_budgets
from tests.reporting.elsewhere import deepest, on_board, routed
from tests.searches import cli

MARKUP = ("<a href='#x'>a</a>", "</script><b>x", "<!--<script>&lt;", "<img src=x>%{x}")


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright", reason="needs the `browser` extra")
    try:
        find_chromium()
    except qlsearch.DeviceError as error:
        pytest.skip(str(error))
    with chromium() as browser:
        yield browser


@contextmanager
def opened(browser, path):
    with browser.new_page() as page:
        complaints, requests = [], []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.locator(".chart:has(.main-svg)").count() == page.locator("figure").count() > 0
        yield page
        assert not complaints
        assert requests == [path.as_uri()]


def drawn(page, chart, name=None):
    traces = page.evaluate("id => document.getElementById(id).data", chart)
    return traces if name is None else next(trace for trace in traces if trace["name"].startswith(name))


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def renamed(study, **targets):
    data = study.problem.data
    return data.model_copy(update={"name": MARKUP[0], "targets": data.targets.model_copy(update=targets)})


def test_a_classifier_with_exits(browser, own_images, tmp_path):
    summary = own_images.summary
    with opened(browser, qlsearch.report(tmp_path / "report.html", **own_images.where)) as page:
        assert {"The front", "Confusions", "Thresholds", "Combinations of exits", "Devices"} < set(texts(page, "h2"))
        front = [row for row in summary.front if row["on_front"]]
        assert drawn(page, "front-test", "front")["y"] == [row["test_error"] for row in front]
        assert drawn(page, "front-calibration", "recommended")["x"] == [summary.recommended["latency_ms"]]
        assert f"{summary.recommended['test_error']:.2%}95% interval" in texts(page, ".cards")[0]
        shares = [f"{share:.1%}" for share in summary.recommended["shares"]]
        assert texts(page, ".share strong")[: len(shares)] == shares
        mistakes = sum(count or 0 for row in drawn(page, "confusions")[0]["z"] for count in row)
        assert mistakes == round(summary.recommended["test_error"] * summary.data.part_sizes[3])
        assert len(drawn(page, "sensitivity-error")) == 4


def test_a_survey_beside_another_device(browser, own_survey, tmp_path):
    own = own_survey.study()
    trial, data = own.standing().recommendation.trial, renamed(own, zones=tuple(Zone(floor=m) for m in MARKUP[:2]))
    changes = {"data": data, "device_name": MARKUP[1], "budgets": parse_budgets(["150ms"])}
    on_board(own, MARKUP[0], [(trial.network, trial.policy)], **changes)
    with opened(browser, qlsearch.report(tmp_path / "report.html", storage=own_survey.storage)) as page:
        legend = texts(page, "#front-test .legendtext")
        assert "budget 150 ms (p95)" in legend and any(entry.startswith("Sorensen") for entry in legend)
        assert np.mean(drawn(page, "cdf", "recommended")["x"]) == pytest.approx(trial.test_error, rel=0.05)
        dots = drawn(page, "map")[1::2]
        assert np.mean([floor["marker"]["color"] for floor in dots]) == pytest.approx(trial.test_error, abs=0.01)

        page.click("#map .updatemenu-header")
        page.locator("#map .updatemenu-dropdown-button").nth(1).click()
        page.wait_for_function("() => document.getElementById('map').data[3].visible")
        assert [trace["visible"] for trace in drawn(page, "map")] == [False, False, True, True]
        assert f"floor {MARKUP[1]}" in texts(page, "#map .updatemenu-item-text")

        assert texts(page, "h1") == [MARKUP[0]] and page.title().startswith(MARKUP[0])
        assert texts(page, "#devices .legendtext") == [
            f"{MARKUP[0]}: {MARKUP[1]}",
            f"{own.name}: {own.problem.device_name}",
        ]
        assert page.locator("main a, main img").count() == 0


def test_names_of_classes_and_contexts_stay_text(browser, own_images, tmp_path):
    own = own_images.study()
    changes = {"data": renamed(own, classes=MARKUP), "context_classes": dict.fromkeys(MARKUP, (0, 1, 2, 3))}
    on_board(own, "board", [routed(deepest(own).network)], **changes)
    done = cli("report", "--storage", own_images.storage, cwd=tmp_path, python=["-X", "importtime"])
    assert " tensorflow\n" not in done.stderr
    with opened(browser, tmp_path / "report.html") as page:
        assert texts(page, "#confusions .xtick text") == list(MARKUP)
        assert texts(page, ".drawing h3") == [f"Context {name}" for name in MARKUP]
        assert set(texts(page, "td")) & set(MARKUP)
        page.evaluate("() => Plotly.Fx.hover('confusions', {xval: 3, yval: 0})")
        assert f"{MARKUP[0]} taken for {MARKUP[3]}" in page.text_content("#confusions .hovertext")
        assert page.locator("main a, main img").count() == 0


def test_many_classes_show_the_commonest_mistakes(browser, tmp_path):
    labels = np.r_[np.arange(100), 99, 99, UNKNOWN]
    answers = np.r_[np.arange(100), 98, 98, 5]
    path = tmp_path / "page.html"
    path.write_text(document("", *confusions(labels, answers, tuple(f"c{i}" for i in range(100)))), "utf-8")
    with opened(browser, path) as page:
        ticks = texts(page, "#confusions .ytick text")
        assert len(ticks) == MOST_CLASSES and {"c98", "c99"} < set(ticks)
        assert texts(page, "td") == ["c99", "c98", "2", "66.7%", "not in the training data", "c5", "1", "100.0%"]


def test_only_a_page_is_overwritten(own_survey):
    with pytest.raises(qlsearch.InputError, match=r"ends in \.html"):
        qlsearch.report(own_survey.storage, **own_survey.where)
