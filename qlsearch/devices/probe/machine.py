"""Which machine this is."""

import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path


def describe_machine() -> dict[str, str]:
    """What stays the same from one boot to the next, and differs wherever timings could."""
    cpu_info = system_text("/proc/cpuinfo")
    return {
        "node": platform.node(),
        # Boards flashed from one image share a host name and a machine ID, but not a serial number.
        "id": system_text("/etc/machine-id") + _cpu_field(cpu_info, "Serial"),
        "cpu": _cpu_name(cpu_info),
        "architecture": platform.machine(),
        "litert": version("ai-edge-litert"),
    }


def boot_id() -> str:
    """Equal for processes under one Linux kernel, and so on the same cores. Empty on other systems."""
    return system_text("/proc/sys/kernel/random/boot_id")


def system_text(path: str | Path) -> str:
    try:
        return Path(path).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def _cpu_name(cpu_info: str) -> str:
    if platform.system() == "Darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        name = subprocess.run(command, capture_output=True, text=True).stdout
    else:  # ARM kernels name the board rather than the processor
        name = system_text("/proc/device-tree/model") or _cpu_field(cpu_info, "model name")
    return " ".join(re.sub(r"\((R|TM)\)", "", name).split()) or platform.processor() or platform.machine()


def _cpu_field(cpu_info: str, name: str) -> str:
    found = re.search(rf"^{name}\s*: (.*)", cpu_info, re.MULTILINE)
    return found[1] if found else ""
