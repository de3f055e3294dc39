import os
import signal
import sys
from contextlib import closing

import pytest

from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.devices.ssh.address import Address, parse_address
from qlsearch.errors import DeviceError, InputError
from tests.devices.models import GATED, HEAVY_BYTES, PLAIN


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def python(tmp_path):
    """The board's Python, which leaves its process ID in the file `pid`."""
    return script(tmp_path / "python", f'echo $$ >{tmp_path}/pid; exec {sys.executable} "$@"')


@pytest.mark.parametrize(
    ("spec", "address"),
    [
        ("ssh://board", Address("board", None, None, "python3")),
        ("ssh://pi@board.local:2222/", Address("board.local", "pi", 2222, "python3")),
        ("ssh://pi@[::1]:22/opt/bin/python", Address("::1", "pi", 22, "/opt/bin/python")),
        ("ssh://pi@board/~/litert/bin/python", Address("board", "pi", None, "./litert/bin/python")),
    ],
)
def test_address(spec, address):
    assert parse_address(spec) == address


@pytest.mark.parametrize("rest", ["", "-V", "-l@board", "pi:secret@board", "a b", "a;b", "board:0", "board:65536"])
def test_bad_address_is_refused_without_being_repeated(rest):
    with pytest.raises(InputError, match="is written ssh://") as raised:
        parse_address(f"ssh://{rest}")
    assert "secret" not in str(raised.value)


def test_one_login_serves_every_call_and_outlives_a_broken_file(board, python):
    logins = board.logins()
    with closing(connect(board.spec(python), DeviceOptions(threads=2))) as device:
        assert device.is_local and device.name.endswith("2 threads)")
        with pytest.raises(NotMeasuredError, match="can't run this file"):
            device.time(b"not a model", PLAIN[1])
        assert len(device.time(*GATED)) == 2
        assert device.peak_memory(*GATED) > HEAVY_BYTES
    assert board.logins() == logins + 1
    with pytest.raises(ProcessLookupError):
        os.kill(int((python.parent / "pid").read_text()), 0)


def test_path_stays_text_and_a_greeting_does_no_harm(board, tmp_path):
    python = script(tmp_path / "it's $HOME; my python", f'printf "Welcome\\nto the board"; exec {sys.executable} "$@"')
    with closing(connect(board.spec(python), DeviceOptions())) as device:
        assert len(device.time(*PLAIN)) == 1


def test_changed_host_key_is_refused(board):
    board.trust("client")
    try:
        with pytest.raises(DeviceError, match=r"(?s)Host key verification failed.*Check that `ssh -l"):
            connect(board.spec(), DeviceOptions())
    finally:
        board.trust("host")


def test_missing_python_or_package_says_what_to_install(board, tmp_path):
    with pytest.raises(DeviceError, match=r"can't run .*pip install numpy ai-edge-litert"):
        connect(board.spec(tmp_path / "absent"), DeviceOptions())
    bare = script(tmp_path / "bare", f'exec {sys.executable} -S "$@"')
    with pytest.raises(DeviceError, match=r"lacks (numpy|ai-edge-litert)\. .*pip install numpy ai-edge-litert"):
        connect(board.spec(bare), DeviceOptions())


def test_missing_ssh_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DeviceError, match="Install the OpenSSH client"):
        connect("ssh://127.0.0.1", DeviceOptions())


def test_lost_board_raises_on_every_later_call(board, python):
    with closing(connect(board.spec(python), DeviceOptions())) as device:
        os.kill(int((python.parent / "pid").read_text()), signal.SIGKILL)
        for job in (GATED, PLAIN):
            with pytest.raises(DeviceError, match=r"Lost 127\.0\.0\.1"):
                device.time(*job)


def test_board_that_stops_reading_times_out(board, python):
    with closing(connect(board.spec(python), DeviceOptions())) as device:
        device._connection.timeout_s = 0.5
        pid = int((python.parent / "pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            with pytest.raises(DeviceError, match=r"no answer in 0\.5 s"):
                device.time(*GATED)
        finally:
            os.kill(pid, signal.SIGKILL)
