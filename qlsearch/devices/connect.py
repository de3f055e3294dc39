"""From what follows --device to a device."""

from pathlib import Path

from qlsearch.devices.adb.device import Adb
from qlsearch.devices.host import Host
from qlsearch.devices.kit import FilledKit
from qlsearch.devices.protocol import Device, DeviceOptions
from qlsearch.devices.ssh.device import Ssh
from qlsearch.errors import InputError, suggest

FORMS = {"host": "host", "ssh": "ssh://user@host", "adb": "adb[:SERIAL]", "browser": "browser", "file": "file:PATH"}


def connect(spec: str, options: DeviceOptions) -> Device:
    """The caller closes the device."""
    if options.threads < 1:
        raise InputError(f"--threads must be 1 or more, not {options.threads}.")
    kind, _, rest = spec.partition(":")
    if spec == "host":
        return Host(options)
    if spec == "browser":
        from qlsearch.devices.browser.device import Browser

        return Browser(options)
    if kind == "ssh":
        return Ssh(spec, options)
    if kind == "adb":
        return Adb(rest or None, options)
    if kind == "file" and rest:
        return FilledKit(Path(rest).expanduser())
    raise InputError(f"Unknown device {spec!r}. {_hint(spec, kind)}")


def _hint(spec: str, kind: str) -> str:
    if spec.endswith(".json") and ":" not in spec:
        return f"Did you mean 'file:{spec}'?"
    if "@" in kind:
        return f"Did you mean 'ssh://{spec}'?"
    return f"{suggest(kind.lower(), FORMS)} Devices are written: {', '.join(FORMS.values())}."
