"""This machine."""

import platform
from collections.abc import Sequence
from importlib.metadata import version

from qlsearch.devices.protocol import DeviceOptions
from qlsearch.runtime.runner import Feed, Runner
from qlsearch.values import digest


class Host:
    is_local = True

    def __init__(self, options: DeviceOptions) -> None:
        self.threads = options.threads
        self.name = f"host ({platform.machine()}, {options.threads} thread)"
        self.identity = digest("host", platform.node(), version("ai-edge-litert"), options)

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        return Runner(model, self.threads).time(feeds)

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        return None

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        return None

    def close(self) -> None:
        pass
