"""Answers requests to measure a LiteRT file, on standard input and output."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from qlsearch.devices.probe.machine import boot_id, describe_machine
from qlsearch.devices.probe.memory import memory_added
from qlsearch.devices.probe.rapl import rapl_energy
from qlsearch.devices.probe.wire import LAUNCH, frame, pack_reply, pack_request, read_reply, read_request
from qlsearch.runtime.runner import Feed, Runner

_PATIENCE_SECONDS = 0.3
_AGREEMENT = 1.04


def serve(source: bytes) -> None:
    """`source` is the file that is running, which it needs to start a copy of itself."""
    calls: dict[str, Callable[[bytes, Sequence[Feed], int], Any]] = {
        "describe": lambda *_: {"machine": describe_machine(), "boot": boot_id()},
        "time": time_feeds,
        "energy": rapl_energy,
        "peak_memory": partial(fresh_peak_memory, source),
        "memory_added": memory_added,
    }
    model = b""
    while True:
        try:
            call, sent, feeds, threads = read_request(sys.stdin.buffer)
        except EOFError:
            return
        model = sent or model
        try:
            reply = {"result": calls[call](model, feeds, threads)}
        except (ValueError, RuntimeError, MemoryError) as error:  # how LiteRT refuses a file
            reply = {"error": str(error) or type(error).__name__}
        sys.stdout.buffer.write(pack_reply(reply))
        sys.stdout.buffer.flush()


def time_feeds(model: bytes, feeds: Sequence[Feed], threads: int) -> list[list[float]]:
    return undisturbed(partial(Runner(model, threads).time, feeds))


def undisturbed(take: Callable[[], list[list[float]]]) -> list[list[float]]:
    """Whatever else runs only ever slows a reading, so faster ones replace the slowest until they all agree."""
    end, kept = time.monotonic() + _PATIENCE_SECONDS, [sorted(readings) for readings in take()]
    while time.monotonic() < end and any(each[-2] > _AGREEMENT * each[1] for each in kept):
        kept = [sorted(old + new)[: len(old)] for old, new in zip(kept, take(), strict=True)]
    return kept


def fresh_peak_memory(source: bytes, model: bytes, feeds: Sequence[Feed], threads: int) -> int | None:
    request = frame(source) + pack_request("memory_added", model, feeds, threads)
    child = subprocess.run([sys.executable, "-c", LAUNCH], input=request, capture_output=True)
    try:
        reply = read_reply(child.stdout.splitlines(keepends=True))
    except EOFError:
        said = child.stderr.decode(errors="replace")[-500:]
        raise RuntimeError(f"The process that measures memory ended with status {child.returncode}. {said}") from None
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply["result"]
