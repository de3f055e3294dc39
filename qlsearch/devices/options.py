"""What devices share in checking and naming their options."""

from collections.abc import Collection

from qlsearch.devices.protocol import DeviceOptions
from qlsearch.errors import InputError


def check_accelerator(options: DeviceOptions, device: str, supported: Collection[str] = ("cpu",)) -> None:
    if options.accelerator not in supported:
        raise InputError(
            f"On {device}, --accelerator can be {' or '.join(supported)}, not {options.accelerator!r}. "
            "To use another, time the files of `export --timing-kit` with your own tool."
        )


def threads_text(options: DeviceOptions) -> str:
    return "1 thread" if options.threads == 1 else f"{options.threads} threads"
