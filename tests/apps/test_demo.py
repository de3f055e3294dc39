"""The demo page, in Chromium."""

import json
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from qlsearch.apps.write import write_helper
from qlsearch.bundle.manifest import read_manifest
from qlsearch.devices.browser.chromium import chromium
from qlsearch.devices.browser.package import node_modules
from qlsearch.devices.browser.server import serving
from qlsearch.runtime.model import Model
from tests.apps.bundles import MARKUP, random_scans
from tests.apps.needs import need_browser

SCANS = random_scans(12)


@pytest.fixture(scope="module")
def browser():
    need_browser()
    with chromium() as browser:
        yield browser


@contextmanager
def demo(browser, bundle):
    write_helper("web", bundle, read_manifest(bundle))
    with serving({"": bundle, "web/node_modules/": node_modules()}) as url, browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{url}web/index.html")
        page.wait_for_selector("main:not([hidden]), #status.failed")
        yield page
        assert not errors


@pytest.fixture
def site(routed_bundle, tmp_path):
    bundle = shutil.copytree(routed_bundle, tmp_path / "bundle")
    (bundle / "samples.json").write_text(json.dumps([{"scan": scan, "position": [10, 7]} for scan in SCANS]))
    return bundle


@pytest.fixture
def page(browser, site):
    with demo(browser, site) as page:
        yield page


def expect(page, selector, text):
    page.locator(selector, has_text=text).wait_for()


def facts(page):
    return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))


def plot(page):
    return page.locator("#plot").evaluate("canvas => canvas.toDataURL()")


def pick(page, name, text):
    page.set_input_files("#file", {"name": name, "mimeType": "application/json", "buffer": text.encode()})


def test_replays_scans_on_the_site(page, site):
    model, plots, buildings = Model(site), set(), set()
    point = int(facts(page)["Operating point"].split()[0]) - 1
    model.set_thresholds(model.manifest["operating_points"][point]["thresholds"])
    for step, scan in enumerate(SCANS):
        page.fill("#step", str(step))
        expect(page, "#step-name", f"Scan {step + 1} of 12")
        shown, answer = facts(page), model.predict_scan(scan)
        position = [float(value) for value in shown["Answer"].removesuffix(" m").split(",")]
        assert position == pytest.approx(answer.position, abs=0.06)
        assert (shown["Floor"], shown.get("Building")) == (answer.floor, answer.building)
        plots.add(plot(page))
        buildings.add(answer.building)
    assert len(plots) == len(SCANS)
    assert MARKUP in buildings  # so a name with markup was shown as text
    page.click("#play")
    expect(page, "#step-name", "Scan 2 of 12")


def test_the_budget_slider_changes_the_operating_point(page):
    loose = facts(page)
    assert (loose["Meets the budget"], loose["Keeps accuracy"]) == ("yes", "yes")
    page.fill("#budget", "0")
    expect(page, "#point", "no; it is the nearest")
    assert facts(page)["Keeps accuracy"] == "no"
    page.fill("#budget", "100")
    expect(page, "#point", loose["Operating point"])
    assert facts(page) == loose


def test_takes_a_users_scans_and_explains_bad_ones(page):
    pick(page, "bad.json", '{"aa:bb:cc:00:11:22": -61}')
    expect(page, "#status.failed", "Expected a list")
    pick(page, "elsewhere.json", '[{"scan": {"ff:ff:ff:00:00:00": -40}}]')
    expect(page, "#answer", "No fix")
    expect(page, "#status:not(.failed)", "elsewhere.json")


def test_says_what_is_missing(browser, site):
    (site / "model.tflite").unlink()
    with demo(browser, site) as page:
        assert "model.tflite: the server answered 404" in page.inner_text("#status")


def test_replays_exported_samples(browser, survey_bundle, tmp_path):
    with demo(browser, shutil.copytree(survey_bundle, tmp_path / "bundle")) as page:
        assert "Replaying samples.json" in page.inner_text("#status")
        assert facts(page)["Error"].endswith(" m")


def test_replays_the_golden_inputs_without_samples(browser, exported):
    (exported / "samples.json").unlink(missing_ok=True)
    with demo(browser, exported) as page:
        assert "Replaying the golden inputs" in page.inner_text("#status")
        assert facts(page)["Answer"]


def test_takes_a_users_image(browser, image_bundle, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    with demo(browser, shutil.copytree(image_bundle, tmp_path / "bundle")) as page:
        golden = plot(page)
        page.set_input_files("#file", tmp_path / "photo.png")
        expect(page, "#status", "photo.png")
        expect(page, "#step-name", "Input 1 of 1")
        assert plot(page) != golden
        assert facts(page)["Answer"] in read_manifest(image_bundle).classes
