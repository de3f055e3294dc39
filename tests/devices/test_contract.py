"""What the search may expect of every device."""

import json
from contextlib import closing
from statistics import median

import pytest

from qlsearch.devices.connect import connect
from qlsearch.devices.kit import write_kit
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.devices.timing import measure
from qlsearch.errors import DeviceError
from qlsearch.runtime.runner import Runner
from tests.devices.models import GATED, HEAVY_BYTES, PLAIN, ROUTED
from tests.devices.phone import Phone


def timed_by_hand(file):
    """Does what the kit's README asks of a person."""
    return Runner(file.read_bytes()).time([{"input": 0}], rounds=7)[0]


def filled_kit(folder):
    write_kit(folder, [PLAIN, GATED, ROUTED])
    form = json.loads((folder / "timings.json").read_text())
    times = {name: timed_by_hand(folder / name) for name in form["milliseconds"]}
    (folder / "timings.json").write_text(json.dumps(form | {"device": "A tablet", "milliseconds": times}))
    return f"file:{folder / 'timings.json'}"


def skip_without_browser():
    from qlsearch.devices.browser.chromium import find_chromium
    from qlsearch.devices.browser.package import node_modules

    pytest.importorskip("playwright")
    try:
        find_chromium()
        node_modules()
    except DeviceError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module", params=["host", "ssh", "adb", "browser", "file"])
def spec(request, tmp_path_factory):
    kind, folder = request.param, tmp_path_factory.mktemp(request.param)
    with pytest.MonkeyPatch.context() as patch:
        if kind == "ssh":
            kind = request.getfixturevalue("board").spec()
        elif kind == "adb":
            Phone(folder, patch)
            patch.setattr("qlsearch.devices.adb.device.ROUNDS", 2)  # each reading starts a Python
        elif kind == "browser":
            skip_without_browser()
        elif kind == "file":
            kind = filled_kit(folder)
        yield kind


@pytest.fixture(scope="module")
def device(spec):
    with closing(connect(spec, DeviceOptions())) as device:
        yield device


def test_says_what_it_is(device):
    assert device.name.strip() and device.name.isprintable()
    assert isinstance(device.identity, str) and device.identity
    assert isinstance(device.is_local, bool)


def test_gives_several_readings_of_a_file_without_controls(device):
    (readings,) = device.time(*PLAIN)
    assert len(readings) > 1
    assert all(isinstance(ms, float) and 0 < ms < 1000 for ms in readings)


@pytest.mark.parametrize("job", [GATED, ROUTED], ids=["thresholds", "context"])
def test_each_feed_forces_its_path(device, job):
    light, heavy = map(median, device.time(*job))
    assert heavy > light * 1.5  # it does 17 million more multiplications


def test_peak_memory_covers_the_weights_and_not_the_process(device):
    memory = device.peak_memory(*GATED)
    assert memory is None or (isinstance(memory, int) and HEAVY_BYTES < memory < 8 * HEAVY_BYTES)


def test_energy_is_unknown_or_positive_for_each_feed(device):
    energies = device.energy(*GATED)
    assert energies is None or (len(energies) == 2 and min(energies) > 0)


def test_second_connection_shares_timings_and_closes_on_its_own(spec, device):
    again = connect(spec, DeviceOptions())
    again.close()
    again.close()
    assert (again.identity, again.name) == (device.identity, device.name)
    assert measure(device, *PLAIN)[0].ms > 0
