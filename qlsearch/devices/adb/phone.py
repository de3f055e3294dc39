"""What a phone says about itself."""

import re

from qlsearch.devices.adb.bridge import Bridge


def properties(bridge: Bridge) -> dict[str, str]:
    return dict(re.findall(r"^\[(.+?)\]: \[(.*)\]$", bridge.check("getprop"), re.MULTILINE))


def pinning(bridge: Bridge, threads: int) -> list[str]:
    """The prefix that keeps a command on the fastest cores. Empty if the phone doesn't allow that.

    Left alone, the scheduler moves a short run between cores that differ severalfold in speed.
    """
    listing = bridge.run("grep -H . /sys/devices/system/cpu/cpu[0-9]*/cpufreq/cpuinfo_max_freq").output
    cores = [(int(khz), int(core)) for core, khz in re.findall(r"cpu(\d+)/cpufreq/cpuinfo_max_freq:(\d+)", listing)]
    mask = sum(1 << core for _, core in sorted(cores, reverse=True)[:threads])
    prefix = ["taskset", f"{mask:x}"]
    return prefix if mask and bridge.run(" ".join([*prefix, "true"])).status == 0 else []


def is_throttled(bridge: Bridge) -> bool:
    """False before Android 10, which doesn't say."""
    status = re.search(r"Thermal Status: (\d+)", bridge.run("dumpsys thermalservice").output)
    return bool(status and int(status[1]))
