"""The seam between the search and whatever runs the file."""

from collections.abc import Sequence
from typing import Protocol

from qlsearch.errors import QlsearchError
from qlsearch.runtime.runner import Feed
from qlsearch.values import Frozen


class DeviceOptions(Frozen):
    threads: int = 1
    accelerator: str = "cpu"
    timeout_s: float = 600  # a remote device that takes longer over one request counts as lost


class NotMeasuredError(QlsearchError):
    """This device has no figure for this file, and can't take one. The search goes on without it."""


class Device(Protocol):
    """Each feed holds a value for every input of the file, and forces one path. A lost device raises DeviceError."""

    name: str  # for people: what it is, and with which options
    identity: str  # equal only where timings can be shared: the same hardware, runtime version and options
    is_local: bool  # whether it shares this machine's cores

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        """For each feed, several independent readings of the milliseconds that one prediction takes."""

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        """The bytes that loading the file and running the feeds add to a process, if the device can tell."""

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        """For each feed, the millijoules of one prediction, if the device has a counter."""

    def close(self) -> None: ...
