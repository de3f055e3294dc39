"""One ssh process, with a probe at its far end."""

import re
import shlex
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import Any

from qlsearch.devices.probe.wire import LAUNCH, read_reply
from qlsearch.devices.ssh.address import Address
from qlsearch.errors import DeviceError

# A pulled cable shows within half a minute. Host keys and authentication are left to the user's configuration.
SSH_OPTIONS = ("-T", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=10", "-o", "ServerAliveCountMax=3")
SSH_FAILED, NOT_EXECUTABLE, NOT_FOUND = 255, 126, 127


class Connection:
    def __init__(self, address: Address, timeout_s: float) -> None:
        self.address, self.timeout_s = address, timeout_s
        self._hung = self._has_answered = False
        self._lost: str | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (close() closes it; a pipe could fill and block ssh)
        command = ["ssh", *SSH_OPTIONS, *address.arguments, shlex.join([address.python, "-c", LAUNCH])]
        try:
            self._ssh = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)
        except OSError as error:
            self._errors.close()
            raise DeviceError(f"Couldn't start ssh ({error.strerror}). Install the OpenSSH client.") from None

    def ask(self, request: bytes) -> dict[str, Any]:
        if self._lost:
            raise DeviceError(self._lost)
        assert self._ssh.stdin and self._ssh.stdout
        watchdog = threading.Timer(self.timeout_s, self._give_up)
        watchdog.start()
        try:
            self._ssh.stdin.write(request)
            self._ssh.stdin.flush()
            reply = read_reply(self._ssh.stdout)
        except OSError, EOFError, ValueError:
            self._stop()
            self._lost = self._diagnosis()
            self.close()
            raise DeviceError(self._lost) from None
        except BaseException:  # after Ctrl-C, this request's reply would be taken for the next one's
            self._ssh.kill()
            self.close()
            raise
        finally:
            watchdog.cancel()
        self._has_answered = True
        return reply

    def close(self) -> None:
        self._lost = self._lost or f"The connection to {self.address.host} is closed."
        self._stop()
        self._errors.close()

    def _give_up(self) -> None:
        self._hung = True
        self._ssh.kill()

    def _stop(self) -> None:
        """The probe ends when its input does."""
        assert self._ssh.stdin and self._ssh.stdout
        with suppress(OSError):
            self._ssh.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._ssh.wait(5)
        self._ssh.kill()
        self._ssh.wait()
        self._ssh.stdout.close()

    def _diagnosis(self) -> str:
        host, python, status = self.address.host, self.address.python, self._ssh.returncode
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").splitlines()
        said = "\n".join([line for line in lines if not line.startswith("INFO:")][-15:]) or f"exit status {status}"
        install = (
            "On the board, with Python 3.11 or later, run `python3 -m venv ~/litert && ~/litert/bin/pip install numpy "
            "ai-edge-litert`. Then add /~/litert/bin/python to the end of the device's address."
        )
        if self._hung:
            return f"{host} gave no answer in {self.timeout_s:g} s. Check that it is on and not out of memory."
        if self._has_answered:
            return f"Lost {host}: {said}\nCheck the board and its network, then run the command again."
        if missing := re.search(r"No module named '([\w.]+)'", said):
            return f"{python} on {host} lacks {missing[1].replace('_', '-')}. {install}"
        if status in (NOT_EXECUTABLE, NOT_FOUND):
            return f"{host} can't run {python}. {install}"
        if status == SSH_FAILED:
            by_hand = shlex.join(["ssh", *self.address.arguments])
            return f"Couldn't connect to {host}: {said}\nCheck that `{by_hand}` works."
        return f"{python} failed on {host}: {said}\n{install}"
