import os
import threading
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.metadata import version

import pytest

from qlsearch.devices.adb import battery, binary
from qlsearch.devices.adb.benchmark import read_result
from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.errors import DeviceError, InputError
from tests.devices.models import GATED, PLAIN
from tests.devices.phone import NEWER_OUTPUT, SERIAL, STARTED, Phone

CURRENT = "sys/class/power_supply/battery/current_now"
CLASSIC_OUTPUT = """\
WARN: Unconsumed cmdline flags: --use_cpu=false
INFO: count=1 curr=1300000

INFO: count=3 first=1200000 curr=1250000 min=1200000 max=1300000 avg=1.25e+06 std=40824

INFO: Inference timings in us: Init: 900, First inference: 1300000, Warmup (avg): 1.3e+06, Inference (avg): 1.25e+06
INFO: Memory footprint delta from the start of the tool (MB): init=3.5 overall=8
"""


@pytest.fixture
def phone(tmp_path, monkeypatch):
    monkeypatch.setattr("qlsearch.devices.adb.device.COOLING_SECONDS", 0.01)
    monkeypatch.setattr("qlsearch.devices.adb.device.ROUNDS", 2)
    phone = Phone(tmp_path, monkeypatch)
    phone.answers()
    return phone


def adb(spec="adb", **options):
    return closing(connect(spec, DeviceOptions(**options)))


@pytest.mark.parametrize(
    ("output", "ms", "memory"),
    [
        (NEWER_OUTPUT, 0.00325, 2.5 * 2**20),
        (CLASSIC_OUTPUT, 1250, 8 * 2**20),
        ("count=1 curr=90\ncount=40 curr=7(all same)\n", 0.007, None),
    ],
    ids=["newer", "classic", "all same"],
)
def test_output_is_read_to_the_microsecond(output, ms, memory):
    assert read_result(output) == (pytest.approx(ms), memory)


@pytest.mark.parametrize(
    ("output", "message"),
    [(f"WARN: Unconsumed cmdline flags: --num_threads=2\n{NEWER_OUTPUT}", "ignores --num_threads"), ("", "Can't find")],
    ids=["ignored flag", "no times"],
)
def test_output_that_cannot_be_trusted_is_refused(output, message):
    with pytest.raises(DeviceError, match=message):
        read_result(output)


@pytest.mark.parametrize(
    ("lines", "spec", "error", "message"),
    [
        ([], "adb", DeviceError, "sees no device"),
        (["A\tunauthorized"], "adb", DeviceError, "allow USB debugging"),
        (["A\toffline"], "adb", DeviceError, "'offline'. Reconnect"),
        (
            ["A\tno permissions (missing udev rules? user is in the plugdev group); see [...]"],
            "adb",
            DeviceError,
            "udev",
        ),
        (["A\tdevice", "B\tdevice"], "adb", InputError, "adb:A, adb:B"),
        (["A\tdevice"], "adb:B", DeviceError, "doesn't see B.*adb:A"),
    ],
)
def test_no_usable_phone_is_explained(phone, lines, spec, error, message):
    phone.lists(*lines)
    with pytest.raises(error, match=message):
        adb(spec)


def test_missing_adb_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("ANDROID_HOME", raising=False)
    with pytest.raises(DeviceError, match="platform tools"):
        adb()


def test_identity_follows_system_binary_and_options_but_not_the_cable(phone):
    def identity(spec=f"adb:{SERIAL}", **options):
        with adb(spec, **options) as device:
            return device.identity

    phone.lists(f"{SERIAL}\tdevice", "127.0.0.1:5555\tdevice")
    identities = [identity(), identity(threads=2), identity(accelerator="gpu")]
    assert identity("adb:127.0.0.1:5555") == identities[0]
    phone.has_properties(fingerprint="after an update")
    identities.append(identity())
    phone.answers(first="true")
    assert len({*identities, identity()}) == 5


def test_pushes_each_file_once_pins_the_fastest_cores_and_cleans_up(phone):
    stale, recent = (phone.temporary / f"qlsearch-{digit * 32}" for digit in "01")
    users = phone.temporary / "qlsearch-mine"
    for folder in (stale, recent, users):
        folder.mkdir()
    for folder in (stale, users):
        os.utime(folder, (0, 0))
    with adb(threads=2) as device:
        assert device.name == "Pixel 8 Pro (Tensor G3, Android 15, 2 threads)"
        assert device.time(*GATED) == device.time(*GATED) == [[0.00325] * 2] * 2
        assert device.peak_memory(*GATED) == 2.5 * 2**20
    assert len(phone.calls(" push ")) == 3
    assert {("taskset 18 " in call, "--num_threads=2" in call) for call in phone.calls("--graph")} == {(True, True)}
    assert set(phone.temporary.iterdir()) == {recent, users}


def test_old_files_make_room(phone, monkeypatch):
    monkeypatch.setattr("qlsearch.devices.adb.folder.MOST_BYTES", 1000)
    with adb() as device:
        device.time(*GATED)
        device.time(*PLAIN)
        assert [file.read_bytes() for file in phone.temporary.glob("*/*.tflite")] == [PLAIN[0]]


def test_phone_that_forbids_pinning_says_so(phone):
    phone.command("taskset", "exit 1")
    with adb() as device:
        assert "not pinned" in device.name
        assert device.time(*PLAIN) == [[0.00325] * 2]


def test_gpu_gets_its_library_and_may_not_fall_back(phone):
    phone.write("build/libLiteRtClGlAccelerator.so", "")
    phone.answers(first='test -e "$LD_LIBRARY_PATH/libLiteRtClGlAccelerator.so" || exit 1')
    with adb(accelerator="gpu") as device:
        device.time(*PLAIN)
    assert len(phone.calls("--use_gpu=true --use_cpu=false --require_full_delegation=true")) == 2


def test_readings_taken_while_throttled_are_taken_again(phone, caplog):
    slow = NEWER_OUTPUT.replace("avg=3.25", "avg=9")
    phone.answers(first=f"mkdir $PHONE/once 2>/dev/null && echo 3 >$PHONE/heat && printf %s '{slow}' && exit")
    phone.write("heat", "0")
    phone.command("dumpsys", 'n=$(cat $PHONE/heat); echo "Thermal Status: $n"; echo $((n - (n > 0))) >$PHONE/heat')
    with adb() as device:
        assert device.time(*PLAIN) == [[0.00325] * 2]
    assert len(phone.calls("--graph")) == 3
    assert "Waiting for it to cool" in caplog.text


@pytest.mark.parametrize(("file", "message"), [("thermalservice", "throttled by heat"), ("frozen", "no answer")])
def test_phone_that_stays_hot_or_hangs_counts_as_lost(phone, file, message):
    with adb(timeout_s=1) as device:
        phone.write(file, "Thermal Status: 2")
        with pytest.raises(DeviceError, match=message):
            device.time(*PLAIN)
        (phone.root / file).unlink()


def test_unplugged_mid_run(phone):
    phone.answers(first=": >$PHONE/devices")
    with adb() as device:
        with pytest.raises(DeviceError, match=f"Lost {SERIAL}: the connection closed"):
            device.time(*PLAIN)
        with pytest.raises(DeviceError, match=r"Couldn't copy.*not found"):
            device.time(*GATED)


@pytest.mark.parametrize(
    ("output", "error"),
    [(f"{STARTED}ERROR: Failed to compile model.", NotMeasuredError), ("CANNOT LINK EXECUTABLE", DeviceError)],
    ids=["file", "binary"],
)
def test_failure_is_blamed_on_the_file_only_if_the_binary_runs(phone, output, error):
    phone.benchmark(f"echo '{output}' >&2; exit 1")
    with adb() as device, pytest.raises(error, match=output[-15:]):
        device.time(*PLAIN)


@pytest.fixture
def draws(phone, monkeypatch):
    """Makes the battery read `idle`, and `busy` from when benchmark_model starts."""

    def set_up(idle, busy, file=CURRENT):
        monkeypatch.setattr(battery, "SECONDS", 0.1)
        current, pending = phone.write(file, f"{idle}\n"), phone.write("pending", f"{busy}\n")
        phone.answers(first=f"mv {pending} {current}; sleep 0.3")
        phone.battery()

    return set_up


@pytest.mark.parametrize(
    ("idle", "busy", "file", "voltage"),
    [(-10_000, -510_000, CURRENT, 4000), (100, 600, CURRENT, 4_000_000), (-100_000, -600_000, "hidden", 4000)],
    ids=["negative microamperes", "positive milliamperes", "through the battery service"],
)
def test_energy_is_the_draw_above_idle_in_any_sign_and_unit(phone, draws, idle, busy, file, voltage):
    draws(idle, busy, file)
    phone.battery(voltage=voltage)
    phone.command("cmd", "cat $PHONE/hidden")
    with adb() as device:
        assert device.energy(*PLAIN) == pytest.approx([0.5 * 4 * 0.00325])


@pytest.mark.parametrize(
    ("idle", "busy", "state"),
    [
        (100, 600, {"usb": "true"}),
        (100, 600, {"note": "(UPDATES STOPPED -- use 'reset' to restart)"}),
        (-(2**31), 600, {}),
        (100, 100, {}),
    ],
    ids=["charging", "pretends to be unplugged", "no counter", "stuck counter"],
)
def test_void_counters_give_no_energy(phone, draws, idle, busy, state):
    draws(idle, busy)
    phone.battery(**state)
    with adb() as device:
        assert device.energy(*PLAIN) is None


def test_binary_is_downloaded_once(phone, monkeypatch, tmp_path):
    program = (phone.root / "build/benchmark_model").read_text()
    served = phone.write(f"site/{version('ai-edge-litert')}/android_arm64/benchmark_model", program)
    monkeypatch.delenv(binary.VARIABLE)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(binary, "BINARIES_URL", f"http://127.0.0.1:{server.server_port}")
        try:
            for _ in range(2):
                with adb() as device:
                    assert device.time(*PLAIN) == [[0.00325] * 2]
                served.unlink(missing_ok=True)
            phone.has_properties(abi="x86_64")
            with pytest.raises(DeviceError, match=f"Couldn't download.*{binary.VARIABLE}"):
                adb()
        finally:
            server.shutdown()


def test_binary_that_cannot_be_had_is_explained(phone, monkeypatch):
    monkeypatch.setenv(binary.VARIABLE, str(phone.root / "absent"))
    with pytest.raises(InputError, match="not a file"):
        adb()
    monkeypatch.delenv(binary.VARIABLE)
    phone.has_properties(abi="armeabi-v7a")
    with pytest.raises(InputError, match=f"armeabi-v7a.*{binary.VARIABLE}"):
        adb()
