import pytest

from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.errors import InputError


@pytest.mark.parametrize(
    ("spec", "hint"),
    [
        ("hots", "Did you mean 'host'"),
        ("Browser", "Did you mean 'browser'"),
        ("abd:1A2B", "Did you mean 'adb'"),
        ("pi@board", "Did you mean 'ssh://pi@board'"),
        ("kit/timings.json", "Did you mean 'file:kit/timings.json'"),
        ("file:", "file:PATH"),
        ("ssh", r"ssh://\[user@\]host"),
        ("", "ssh://user@host"),
    ],
)
def test_typo_gets_a_hint(spec, hint):
    with pytest.raises(InputError, match=hint):
        connect(spec, DeviceOptions())


def test_threads_must_be_positive():
    with pytest.raises(InputError, match="1 or more"):
        connect("host", DeviceOptions(threads=0))


@pytest.mark.parametrize("spec", ["host", "ssh://127.0.0.1", "adb"])
def test_unsupported_accelerator_is_refused_before_anything_starts(spec, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"--accelerator can be cpu.* not 'npu'"):
        connect(spec, DeviceOptions(accelerator="npu"))
