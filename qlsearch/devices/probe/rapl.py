"""Energy from the RAPL counters of Intel and AMD processors."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from qlsearch.devices.probe.machine import system_text
from qlsearch.runtime.runner import Feed, Runner

POWERCAP = Path("/sys/class/powercap")
RAPL_SECONDS = 0.5  # the counters tick about once a millisecond


def rapl_energy(model: bytes, feeds: Sequence[Feed], threads: int) -> list[float] | None:
    """The millijoules that a prediction adds to the processor's idle draw."""
    # Other zones are parts of a package, or contain it, and would count its energy twice.
    zones = [zone for zone in POWERCAP.glob("intel-rapl:*") if system_text(zone / "name").startswith("package")]
    if not zones or not all(system_text(zone / "energy_uj") for zone in zones):  # by default only root may read them
        return None
    runner = Runner(model, threads)
    idle_watts, _ = _draw(zones, lambda: time.sleep(RAPL_SECONDS))
    energies = []
    for feed in feeds:
        runner.feed(feed)
        runner.invoke()
        watts, milliseconds = _draw(zones, runner.invoke)
        energies.append((watts - idle_watts) * milliseconds)
    return energies if all(energy > 0 for energy in energies) else None  # a virtual machine's counters stand still


def _draw(zones: Sequence[Path], work: Callable[[], None]) -> tuple[float, float]:
    """The watts while `work` repeats, and the milliseconds that it takes once."""
    before = [int(system_text(zone / "energy_uj")) for zone in zones]
    start, count = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < RAPL_SECONDS:
        work()
        count += 1
    microjoules = sum(
        (int(system_text(zone / "energy_uj")) - first) % int(system_text(zone / "max_energy_range_uj"))  # it wraps
        for zone, first in zip(zones, before, strict=True)
    )
    return microjoules / 1e6 / seconds, seconds * 1000 / count
