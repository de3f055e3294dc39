"""Finds one phone through adb, and runs commands on it."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from qlsearch.errors import DeviceError, InputError

_ADVICE = {
    "unauthorized": "Unlock it and allow USB debugging from this computer.",
    "no permissions": "Give your user access to it: on Linux, install Android's udev rules and join plugdev.",
}
# When a phone is unplugged, adb may end with any status, even 0. Only this last line proves that a command finished.
_STATUS = "qlsearch-status:"


class Finished(NamedTuple):
    status: int
    output: str  # both streams


class Bridge:
    def __init__(self, serial: str | None, timeout_s: float) -> None:
        self.program, self.timeout_s = _find_adb(), timeout_s
        self.serial = self._choose(serial or os.environ.get("ANDROID_SERIAL"))

    def run(self, command: str, timeout_s: float | None = None) -> Finished:
        done = self._adb("-s", self.serial, "shell", f"({command}) 2>&1; echo {_STATUS}$?", timeout_s=timeout_s)
        found = re.search(rf"{_STATUS}(\d+)\s*\Z", done.stdout)
        if not found:
            said = done.stderr.strip() or "the connection closed"
            raise DeviceError(f"Lost {self.serial}: {said}. Reconnect it, then run the command again.")
        return Finished(int(found[1]), done.stdout[: found.start()].strip())

    def check(self, command: str) -> str:
        """The output of a command that has to succeed."""
        status, output = self.run(command)
        if status:
            raise DeviceError(f"On {self.serial}, `{command}` failed: {output}")
        return output

    def push(self, file: Path, destination: str) -> None:
        done = self._adb("-s", self.serial, "push", str(file.absolute()), destination)
        if done.returncode:
            said = (done.stderr + done.stdout).strip()
            raise DeviceError(f"Couldn't copy a file to {self.serial}: {said}. Check its connection and free space.")

    def _choose(self, wanted: str | None) -> str:
        done = self._adb("devices")
        if done.returncode:
            raise DeviceError(f"`adb devices` failed: {done.stderr.strip()}")
        states = dict(re.findall(r"^([^\t\n]+)\t(.+)$", done.stdout, re.MULTILINE))
        if not states:
            raise DeviceError("adb sees no device. Connect the phone, and turn on USB debugging in Developer options.")
        choices = ", ".join(f"adb:{serial}" for serial in states)
        if not wanted and len(states) > 1:
            raise InputError(f"adb sees several devices. Give --device one of: {choices}.")
        serial = wanted or next(iter(states))
        if serial not in states:
            raise DeviceError(f"adb doesn't see {serial}. Connect it, or give --device one of: {choices}.")
        state = states[serial].split(" (")[0].split(";")[0]
        if state != "device":
            raise DeviceError(f"adb lists {serial} as {state!r}. {_ADVICE.get(state, 'Reconnect or restart it.')}")
        return serial

    def _adb(self, *arguments: str, timeout_s: float | None = None) -> subprocess.CompletedProcess[str]:
        timeout_s = timeout_s or self.timeout_s
        try:
            return subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout_s,
            )
        except subprocess.TimeoutExpired:
            raise DeviceError(f"adb gave no answer in {timeout_s:g} s. Reconnect the phone.") from None


def _find_adb() -> str:
    sdk = os.environ.get("ANDROID_HOME")
    program = shutil.which("adb") or (sdk and shutil.which("adb", path=Path(sdk) / "platform-tools"))
    if not program:
        raise DeviceError("Can't find adb. Install Android's platform tools, and add them to PATH or set ANDROID_HOME.")
    return program
