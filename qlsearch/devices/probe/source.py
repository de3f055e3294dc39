"""The probe as one file."""

from functools import cache

from qlsearch.runtime.source import standalone_source


@cache
def probe_source() -> bytes:
    return standalone_source("qlsearch.devices.probe.agent").encode()
