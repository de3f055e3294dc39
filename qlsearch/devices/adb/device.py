"""Times files on an Android phone."""

import hashlib
import logging
import shlex
from collections.abc import Sequence
from functools import partial
from time import monotonic, sleep

from qlsearch.devices.adb import benchmark, phone
from qlsearch.devices.adb.battery import battery_energy
from qlsearch.devices.adb.binary import VARIABLE, benchmark_files
from qlsearch.devices.adb.bridge import Bridge
from qlsearch.devices.adb.folder import PROGRAM, Folder
from qlsearch.devices.options import check_accelerator, threads_text
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.errors import DeviceError
from qlsearch.runtime.runner import Feed
from qlsearch.values import digest

ROUNDS = 5
READING_SECONDS = 0.1
COOLING_SECONDS = 10.0

log = logging.getLogger(__name__)


class Adb:
    def __init__(self, serial: str | None, options: DeviceOptions) -> None:
        check_accelerator(options, "Android", benchmark.ACCELERATOR_FLAGS)
        self.options = options
        self._bridge = bridge = Bridge(serial, options.timeout_s)
        facts = phone.properties(bridge)
        files = benchmark_files(facts.get("ro.product.cpu.abi", ""), options.accelerator)
        self._pinning = phone.pinning(bridge, options.threads)

        details = [
            facts.get("ro.soc.model"),
            f"Android {facts.get('ro.build.version.release', '?')}",
            "GPU" if options.accelerator == "gpu" else threads_text(options),
            None if self._pinning else "not pinned",
        ]
        self.name = f"{facts.get('ro.product.model', bridge.serial)} ({', '.join(filter(None, details))})"
        self.identity = digest(
            "adb",
            facts.get("ro.serialno") or bridge.serial,  # the same over USB and Wi-Fi
            facts.get("ro.build.fingerprint"),
            [hashlib.sha256(file.read_bytes()).hexdigest() for file in files],
            [options.threads, options.accelerator, self._pinning],
        )
        self.is_local = bridge.serial.startswith("emulator-")

        self._folder = Folder(bridge)
        try:
            self._folder.install(*files)
        except BaseException:
            self.close()
            raise

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        names = self._folder.hold(model, feeds)
        rounds = [self._cool_round(names) for _ in range(ROUNDS)]
        return [list(readings) for readings in zip(*rounds, strict=True)]

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        sizes = [self._run(name, READING_SECONDS).memory for name in self._folder.hold(model, feeds)]
        return max(filter(None, sizes), default=None)

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        loads = [partial(self._milliseconds, name) for name in self._folder.hold(model, feeds)]
        self._cool_down(monotonic() + self.options.timeout_s)
        return battery_energy(self._bridge, loads)

    def close(self) -> None:
        self._folder.remove()

    def _cool_round(self, names: Sequence[str]) -> list[float]:
        """One reading of each file, with the phone not throttled before or after."""
        deadline = monotonic() + self.options.timeout_s
        while True:
            self._cool_down(deadline)
            readings = [self._milliseconds(name, READING_SECONDS) for name in names]
            if not phone.is_throttled(self._bridge):
                return readings
            self._pause(deadline)

    def _cool_down(self, deadline: float) -> None:
        if phone.is_throttled(self._bridge):
            log.warning("%s is throttled by heat. Waiting for it to cool.", self.name)
            self._pause(deadline)
            while phone.is_throttled(self._bridge):
                self._pause(deadline)

    def _pause(self, deadline: float) -> None:
        if monotonic() > deadline:
            raise DeviceError(
                f"{self.name} was throttled by heat for {self.options.timeout_s:g} s. "
                "Take it out of its case and let it cool, then run the command again."
            )
        sleep(COOLING_SECONDS)

    def _milliseconds(self, name: str, seconds: float) -> float:
        return self._run(name, seconds).ms

    def _run(self, name: str, seconds: float) -> benchmark.Result:
        folder = self._folder.path
        arguments = [*self._pinning, f"{folder}/{PROGRAM}", *benchmark.flags(f"{folder}/{name}", self.options, seconds)]
        status, output = self._bridge.run(f"LD_LIBRARY_PATH={folder} {shlex.join(arguments)}")
        if status and not benchmark.has_started(output):
            raise DeviceError(
                f"benchmark_model doesn't start on {self.name}: {output[-800:]}\n"
                f"Set {VARIABLE} to the path of a build that runs there."
            )
        if status:
            raise NotMeasuredError(f"{self.name} can't run this file: {output[-800:]}")
        return benchmark.read_result(output)
