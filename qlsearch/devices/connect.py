"""From what follows --device to a device."""

from qlsearch.devices.host import Host
from qlsearch.devices.protocol import Device, DeviceOptions
from qlsearch.errors import InputError


def connect(spec: str, options: DeviceOptions) -> Device:
    if spec == "host":
        return Host(options)
    raise InputError(f"Unknown device {spec!r}.")
