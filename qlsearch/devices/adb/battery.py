"""Energy from the battery's current and voltage."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median
from time import sleep

from qlsearch.devices.adb.bridge import Bridge

SECONDS = 10.0  # a phone's gauge may update only every few seconds
SAMPLES = 20
# Some phones hide the file from the shell, and older ones lack the command.
_CURRENT = "cat /sys/class/power_supply/battery/current_now 2>/dev/null || cmd battery get -f current_now"
# A working phone draws between 20 mA and 20 A, so the size of its reading tells microamperes from milliamperes.
_LEAST_MICROAMPERES = 20_000


def battery_energy(bridge: Bridge, loads: Sequence[Callable[[float], float]]) -> list[float] | None:
    """The millijoules that a prediction adds to the phone's idle draw.

    Each load predicts for the seconds that it is given, and returns the milliseconds of one prediction.
    """
    if not _volts(bridge) or not _current(bridge):
        return None
    idle, _ = _current_during(bridge, _rest)
    energies = []
    for load in loads:
        busy, milliseconds = _current_during(bridge, load)
        volts = _volts(bridge)
        if not volts or busy <= idle:
            return None
        amperes = (busy - idle) / (1e6 if busy >= _LEAST_MICROAMPERES else 1e3)
        energies.append(amperes * volts * milliseconds)
    return energies


def _rest(seconds: float) -> float:
    sleep(seconds)
    return 0.0


def _current_during(bridge: Bridge, load: Callable[[float], float]) -> tuple[float, float]:
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(load, SECONDS)
        samples = [_current(bridge)]
        while not wait([running], SECONDS / SAMPLES).done:
            samples.append(_current(bridge))
    return median(samples[len(samples) // 2 :]), running.result()  # the gauge lags, so early samples are stale


def _current(bridge: Bridge) -> int:
    """In the phone's own unit, without the sign, which makers disagree on. 0 if it can't be read."""
    found = re.fullmatch(r"-?(\d{1,8})", bridge.run(_CURRENT).output)  # "not supported" is the least 32-bit integer
    return int(found[1]) if found else 0


def _volts(bridge: Bridge) -> float | None:
    """None unless the phone runs on its battery. After `dumpsys battery unplug` it only pretends to."""
    state = bridge.run("dumpsys battery").output
    found = re.search(r"^\s*voltage: (\d+)", state, re.MULTILINE)
    if not found or "powered: true" in state or "UPDATES STOPPED" in state:
        return None
    volts = float(found[1])
    while volts > 100:  # millivolts, or on some phones microvolts
        volts /= 1000
    return volts
