from types import SimpleNamespace

import pytest

from qlsearch.devices.host import Host
from qlsearch.devices.probe import machine, rapl
from qlsearch.devices.probe.agent import undisturbed
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from tests.devices.models import GATED, HEAVY_BYTES, PLAIN

needs_linux = pytest.mark.skipif(not machine.boot_id(), reason="peak memory is read from Linux's /proc")


def test_identity_follows_machine_runtime_and_threads(monkeypatch):
    identities = [Host(DeviceOptions()).identity, Host(DeviceOptions(threads=2)).identity]
    assert Host(DeviceOptions(timeout_s=1)).identity == identities[0]
    for name in ("platform.node", f"{machine.__name__}.version", f"{machine.__name__}._cpu_name"):
        monkeypatch.setattr(name, lambda *_: "another")
        identities.append(Host(DeviceOptions()).identity)
    assert len(set(identities)) == 5


@pytest.mark.parametrize(
    ("files", "cpu"),
    [
        ({"/proc/cpuinfo": "model\t\t: 85\nmodel name\t: Intel(R) Core(TM)  i5-8250U\n"}, "Intel Core i5-8250U"),
        ({"/proc/device-tree/model": "Raspberry Pi 5 Model B"}, "Raspberry Pi 5 Model B"),
    ],
)
def test_name_has_the_processor_and_threads(monkeypatch, files, cpu):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr(machine, "system_text", lambda path: files.get(path, ""))
    assert Host(DeviceOptions(threads=4)).name == f"host ({cpu}, 4 threads)"


def test_disturbed_readings_are_taken_again_and_calm_ones_are_not():
    takes = iter([[[2.0, 1.0, 1.7, 1.9, 1.5]], [[1.8, 1.01, 1.0, 1.02, 2.0]], [[0.5] * 5]])
    assert undisturbed(takes.__next__) == [[1.0, 1.0, 1.01, 1.02, 1.5]]


@needs_linux
def test_peak_memory_is_the_files_own_whatever_lies_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit('a script of the user')")
    monkeypatch.chdir(tmp_path)
    host = Host(DeviceOptions())
    assert host.peak_memory(*GATED) > host.peak_memory(*PLAIN) + HEAVY_BYTES


def test_peak_memory_of_a_broken_file_says_why():
    with pytest.raises(NotMeasuredError, match="can't run this file"):
        Host(DeviceOptions()).peak_memory(b"not a model", PLAIN[1])


class Processor:
    """A clock and RAPL counters. It draws 2 W at rest, and 10 W for the 50 ms of a prediction."""

    RANGE = 8_000_000

    def __init__(self, root, monkeypatch):
        self.zones = {
            root / "intel-rapl:0": "package-0",
            root / "intel-rapl:0:0": "core",
            root / "intel-rapl:1": "psys",
        }
        for zone, name in self.zones.items():
            zone.mkdir()
            (zone / "name").write_text(f"{name}\n")
            (zone / "max_energy_range_uj").write_text(f"{self.RANGE}\n")
        self.now = self.microjoules = 0
        self.draw(0, 0)
        clock = SimpleNamespace(perf_counter=lambda: self.now, sleep=lambda seconds: self.draw(2, seconds))
        runner = SimpleNamespace(feed=lambda _: None, invoke=lambda: self.draw(10, 0.05))
        monkeypatch.setattr(rapl, "POWERCAP", root)
        monkeypatch.setattr(rapl, "time", clock)
        monkeypatch.setattr(rapl, "Runner", lambda *_: runner)

    def draw(self, watts, seconds):
        self.now += seconds
        self.microjoules += round(watts * seconds * 1e6)
        for zone in self.zones:
            (zone / "energy_uj").write_text(f"{self.microjoules % self.RANGE}\n")


def test_energy_is_the_packages_draw_above_idle_though_the_counter_wraps(tmp_path, monkeypatch):
    processor = Processor(tmp_path, monkeypatch)
    assert Host(DeviceOptions()).energy(*GATED) == pytest.approx([400, 400])
    assert processor.microjoules > processor.RANGE


def test_no_energy_from_a_counter_that_stands_still_or_is_unreadable(tmp_path, monkeypatch):
    Processor(tmp_path, monkeypatch).zones.clear()
    assert Host(DeviceOptions()).energy(*GATED) is None
    (tmp_path / "intel-rapl:0/energy_uj").unlink()
    assert Host(DeviceOptions()).energy(*GATED) is None
