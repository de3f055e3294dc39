"""The memory that a file takes."""

import re
from collections.abc import Sequence

from qlsearch.devices.probe.machine import system_text
from qlsearch.runtime.runner import Feed, Runner


def memory_added(model: bytes, feeds: Sequence[Feed], threads: int) -> int | None:
    """True only in a fresh process: an older one reuses what it has freed, and has its peak behind it."""
    before = _status_bytes("VmRSS")
    runner = Runner(model, threads)
    for feed in feeds:
        runner.feed(feed)
        runner.invoke()
    peak = _status_bytes("VmHWM")  # getrusage would give the parent's peak, which a child inherits
    return None if before is None or peak is None else peak - before + len(model)


def _status_bytes(name: str) -> int | None:
    found = re.search(rf"^{name}:\s*(\d+) kB", system_text("/proc/self/status"), re.MULTILINE)
    return int(found[1]) * 1024 if found else None
