"""The JavaScript helper in Chromium and the Kotlin helper on the JVM, against the Python helper."""

import itertools
import json

import numpy as np
import pytest

from qlsearch.apps.write import write_helper
from qlsearch.bundle.manifest import read_manifest
from qlsearch.runtime.model import Model
from qlsearch.runtime.points import timing_plan
from tests.apps.bundles import APS, CONTEXTS, MARKUP, plain_images, random_scans
from tests.apps.drivers import HelperError, kotlin_app, web_app
from tests.apps.golden import assert_golden, golden_cases
from tests.apps.needs import need_browser, need_kotlin


@pytest.fixture(scope="module")
def web(tmp_path_factory, routed_bundle):
    need_browser()
    folder = tmp_path_factory.mktemp("web")
    write_helper("web", folder, read_manifest(routed_bundle))
    with web_app(folder / "web", tmp_path_factory.getbasetemp()) as app:
        yield app


@pytest.fixture(scope="module")
def android(tmp_path_factory, routed_bundle):
    json_jar, folder = need_kotlin(), tmp_path_factory.mktemp("android")
    write_helper("android", folder, read_manifest(routed_bundle))
    with kotlin_app(folder / "android", json_jar) as app:
        yield app


@pytest.fixture(params=["web", "android"])
def app(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def model(app, routed_bundle):
    """Python's helper, on the bundle that `app` has loaded."""
    app.load(routed_bundle)
    return Model(routed_bundle)


def assert_same_answer(found, expected):
    label, confidence, position, *rest = found
    assert (label, *rest) == (expected.label, expected.building, expected.floor, expected.path)
    assert confidence == pytest.approx(expected.confidence, abs=1e-3)
    assert position == (expected.position and pytest.approx(expected.position, abs=0.01))


KNOWN_SPELLINGS = [
    *("0A:1B:2C:3D:0E:01", "0a-1b-2c-3d-0e-02", "a:1b:2c:3d:e:3", "0A1B.2C3D.0E04", "0a1b2c3d0e05"),
    *(" 0a 1b  2c\t3d 0e 06\n", "\ufeff0a_1b_2c_3d_0e_07\u200b", "\x1b[1;32m0a:1b:2c:3d:0e:08\x1b[0m"),
    *("\uff10\uff41:1b:2c:3d:0e:09", "STRASSE\u00a05", "STRA\u1e9eE\u16805", "οδος", "οδο\u03c3", "K\u0131Z", "KIZ"),
    *("__proto__", "wap\u2212001", "CAFE\u0301", MARKUP.upper()),
]
UNKNOWN_SPELLINGS = ["", "constructor", "0a:1b:2c:3d:0e", "0a:1b:2c:3d:0e:011", "K\u0130Z", "Straße\x855", "WAP001"]


def test_spellings_reach_the_same_column(app, model):
    for name in KNOWN_SPELLINGS + UNKNOWN_SPELLINGS:
        expected = model.scan_input({name: -60.3})
        assert (expected.max() > -61) == (name in KNOWN_SPELLINGS), name
        assert app.call("scan_input", scan={name: -60.3}) == expected.tolist(), name


def test_odd_readings_give_the_same_input(app, model):
    scan = {APS[0]: 0, APS[1]: 100, APS[2]: -200, APS[3]: -70, APS[3].upper(): -50, APS[4]: -40, APS[4].upper(): -80}
    assert app.call("scan_input", scan=scan) == model.scan_input(scan).tolist()


@pytest.mark.parametrize("rule", ["stretch", "crop", "pad"])
def test_images_give_the_same_input_exactly(app, tmp_path, rule):
    random = np.random.default_rng(0)
    for number, (shape, order) in enumerate(
        [((9, 14, 3), "rgb"), ((12, 7, 3), "bgr"), ((10, 10, 1), "bgr"), ((6, 8, 4), "bgr"), ((7, 9), "rgb")]
    ):
        bundle = plain_images(tmp_path / str(number), shape, rule, order)
        app.load(bundle)
        model = Model(bundle)
        for height, width in [shape[:2], (2 * shape[0], 2 * shape[1]), (1, 1), (1, 50), (41, 23), (5, 3), (29, 47)]:
            rgba = random.integers(0, 256, (height, width, 4), np.uint8)
            found = app.call("image_input", rgba=rgba.ravel().tolist(), width=width, height=height)
            assert found == model.image_input(rgba).ravel().tolist(), (shape, height, width)
        assert_same_answer(app.call("predict", values=found, context=None), model.predict_image(rgba))


def test_answers_are_the_same_on_every_path(app, model):
    paths = set()
    for scan, context in itertools.product(random_scans(20), (None, *CONTEXTS)):
        expected = model.predict_scan(scan, context)
        assert_same_answer(app.call("predict", values=model.scan_input(scan).tolist(), context=context), expected)
        paths.add(expected.path)
    assert paths == {0, 1, 2, 3}


def test_no_known_ap_is_no_fix(app, model):
    values = app.call("scan_input", scan={"ff:ff:ff:00:00:00": -40})
    assert app.call("predict", values=values, context=None) is None


def test_the_same_times_give_the_same_operating_point(app, model):
    random, chosen = np.random.default_rng(0), set()
    points = model.manifest["operating_points"]
    for _, budget, on in itertools.product(range(8), (None, 0.5, 2, 3, 4), ("mean", "p95", "worst")):
        model.path_ms = random.integers(1, 6, (len(points), 4)).tolist()  # whole numbers, so that some tie
        expected = model.configure(budget, on)
        found = app.call("configure", path_ms=model.path_ms, budget_ms=budget, on=on)
        assert (points[found["point"]], found["thresholds"]) == (expected, model.thresholds)
        chosen.add(found["point"])
    assert len(chosen) == len(points)


def test_self_configuration_times_the_same_paths_once(app, model):
    feeds, slots = timing_plan(model.manifest)
    first = app.call("configure", budget_ms=None, on="p95")
    assert app.timed_feeds() == [{name: values.ravel().tolist() for name, values in feed.items()} for feed in feeds]
    assert [[ms > 0 for ms in point] for point in first["path_ms"]] == [[s is not None for s in p] for p in slots]
    model.path_ms = first["path_ms"]
    assert first["thresholds"] == model.configure()["thresholds"]
    assert app.call("configure", budget_ms=1e-6, on="p95")["path_ms"] == first["path_ms"]


def test_misuse_is_explained(app, model, tmp_path):
    for message, call, arguments in [
        ("takes 40 values, not 1", "predict", {"values": [-60], "context": None}),
        ("This model has: east, west", "predict", {"values": [-60] * 40, "context": "north"}),
        (r"2 exit\(s\), not 1", "set_thresholds", {"thresholds": [0.5]}),
        ("does not take images", "image_input", {"rgba": [0] * 4, "width": 1, "height": 1}),
    ]:
        with pytest.raises(HelperError, match=message):
            app.call(call, **arguments)
    app.load(plain_images(tmp_path, (4, 4, 3)))
    with pytest.raises(HelperError, match="does not take scans"):
        app.call("scan_input", scan={})
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(HelperError, match="has format 2"):
        app.load(tmp_path)


def test_chromium_gives_the_golden_outputs(web, exported):
    web.load(exported)
    for case in golden_cases(exported):
        assert_golden(web.call("run", **case), case)


def test_kotlin_reads_exported_bundles(android, exported):
    android.load(exported)
    model = Model(exported)
    for case in golden_cases(exported):
        android.call("set_thresholds", thresholds=case["thresholds"])
        model.set_thresholds(case["thresholds"])
        expected = model.predict(np.reshape(case["input"], model.manifest["input_shape"]))
        found = android.call("predict", values=case["input"], context=None)
        assert (found is None) == (expected is None)
        if expected:
            assert_same_answer(found, expected)
