"""This machine."""

from collections.abc import Sequence

from qlsearch.devices.options import check_accelerator, threads_text
from qlsearch.devices.probe.agent import fresh_peak_memory, time_feeds
from qlsearch.devices.probe.machine import describe_machine
from qlsearch.devices.probe.rapl import rapl_energy
from qlsearch.devices.probe.source import probe_source
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.runtime.runner import Feed
from qlsearch.values import digest


class Host:
    is_local = True

    def __init__(self, options: DeviceOptions) -> None:
        check_accelerator(options, "the host")
        machine = describe_machine()
        self.threads = options.threads
        self.name = f"host ({machine['cpu']}, {threads_text(options)})"
        self.identity = digest("host", machine, options.threads)

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        return time_feeds(model, feeds, self.threads)

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        try:
            return fresh_peak_memory(probe_source(), model, feeds, self.threads)
        except RuntimeError as error:
            raise NotMeasuredError(f"{self.name} can't run this file: {error}") from None

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        return rapl_energy(model, feeds, self.threads)

    def close(self) -> None:
        pass
