"""Runs the host's own measuring code on a board. Nothing is written to the board's disk."""

from collections.abc import Sequence
from typing import Any

from pydantic import PositiveFloat, PositiveInt, TypeAdapter, ValidationError

from qlsearch.devices.options import check_accelerator, threads_text
from qlsearch.devices.probe.machine import boot_id
from qlsearch.devices.probe.source import probe_source
from qlsearch.devices.probe.wire import frame, pack_request
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.devices.ssh.address import parse_address
from qlsearch.devices.ssh.connection import Connection
from qlsearch.errors import DeviceError
from qlsearch.runtime.runner import Feed
from qlsearch.values import digest

_TIMES: TypeAdapter[list[list[float]]] = TypeAdapter(list[list[PositiveFloat]])
_BYTES: TypeAdapter[int | None] = TypeAdapter(PositiveInt | None)
_ENERGIES: TypeAdapter[list[float] | None] = TypeAdapter(list[PositiveFloat] | None)


class Ssh:
    def __init__(self, spec: str, options: DeviceOptions) -> None:
        check_accelerator(options, "an ssh board")
        address = parse_address(spec)
        self.threads = options.threads
        self._connection = Connection(address, options.timeout_s)
        self._sent = b""
        board: dict[str, Any] = self._connection.ask(frame(probe_source()) + pack_request("describe"))["result"]
        self.name = f"{address.host} ({board['machine']['cpu']}, {threads_text(options)})"
        self.identity = digest("ssh", board["machine"], options.threads)
        self.is_local = bool(board["boot"]) and board["boot"] == boot_id()

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        return self._call("time", model, feeds, _TIMES)

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        return self._call("peak_memory", model, feeds, _BYTES)

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        return self._call("energy", model, feeds, _ENERGIES)

    def close(self) -> None:
        self._connection.close()

    def _call[Result](self, call: str, model: bytes, feeds: Sequence[Feed], expected: TypeAdapter[Result]) -> Result:
        reply = self._connection.ask(pack_request(call, b"" if model == self._sent else model, feeds, self.threads))
        self._sent = model
        if "error" in reply:
            raise NotMeasuredError(f"{self.name} can't run this file: {reply['error']}")
        try:
            return expected.validate_python(reply.get("result"))
        except ValidationError:
            raise DeviceError(f"{self.name} answered with impossible figures: {str(reply)[:200]}") from None
