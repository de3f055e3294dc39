"""Budgets as people type them: 30ms, 200us, 1e8flops, 100MFLOPs, 500KB, 2mJ, 20MBram."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from qlsearch.errors import InputError
from qlsearch.values import Frozen

Kind = Literal["time", "flops", "size", "energy", "memory"]
TimeStatistic = Literal["mean", "p95", "worst"]

_SI = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_UNITS: dict[str, tuple[Kind, float]] = {
    **{unit: ("time", scale) for unit, scale in {"s": 1e3, "ms": 1.0, "us": 1e-3, "μs": 1e-3, "ns": 1e-6}.items()},
    **{f"{prefix}{word}": ("flops", scale) for prefix, scale in _SI.items() for word in ("flop", "flops")},
    **{f"{prefix}b": ("size", scale) for prefix, scale in _SI.items()},
    **{f"{prefix}ib": ("size", 1024.0**power) for power, prefix in enumerate("kmg", 1)},
}
_UNITS |= {f"{unit}ram": ("memory", scale) for unit, (kind, scale) in _UNITS.items() if kind == "size"}
_UNITS |= {unit: ("energy", scale) for unit, scale in {"j": 1e3, "mj": 1.0, "uj": 1e-3, "μj": 1e-3}.items()}
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
_NUMBER = r"(\d+\.?\d*(?:e[+-]?\d+)?|\.\d+)"


class Budgets(Frozen):
    limits: dict[Kind, float] = Field(default_factory=dict)  # milliseconds, FLOPs, bytes and millijoules
    time_on: TimeStatistic = "p95"

    def overshoots(self, used: dict[Kind, float]) -> dict[Kind, float]:
        """For each budget, the share by which it is broken: zero or less where it is kept."""
        return {kind: used[kind] / limit - 1 for kind, limit in self.limits.items() if kind in used}

    def describe(self, kind: Kind) -> str:
        return show(kind, self.limits[kind]) + (f" ({self.time_on})" if kind == "time" else "")

    def __str__(self) -> str:
        return ", ".join(map(self.describe, self.limits)) or "none"


def parse_budgets(texts: Iterable[str], time_on: TimeStatistic = "p95") -> Budgets:
    """Of two budgets of a kind, the tighter holds.

    >>> str(parse_budgets(["30ms", "100MFLOPs", "500KB", "200us"]))
    '100 MFLOPs, 500 KB, 200 us (p95)'
    """
    limits: dict[Kind, float] = {}
    for text in texts:
        match = re.fullmatch(rf"{_NUMBER}(\D+)", re.sub(r"\s+(?!\d)", "", text.strip().casefold()))
        if not match or match[2] not in _UNITS or not 0 < float(match[1]) < float("inf"):
            raise InputError(
                f"Can't read the budget {text!r}. Give a positive number and a unit, "
                "such as 30ms, 200us, 1e8flops, 100MFLOPs, 500KB, 2mJ or 20MBram."
            )
        kind, scale = _UNITS[match[2]]
        limits[kind] = min(float(f"{float(match[1]) * scale:.12g}"), limits.get(kind, float("inf")))
    return Budgets(limits=dict(sorted(limits.items())), time_on=time_on)


def parse_duration(duration: str | float) -> float:
    """Seconds.

    >>> parse_duration("1h30m"), parse_duration("90")
    (5400.0, 90.0)
    """
    text, term = str(duration).strip().lower(), rf"{_NUMBER}\s*(min|[smh]|$)\s*"
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(term, text))
    if re.sub(term, "", text) or not 0 < seconds < float("inf"):
        raise InputError(f"Can't read the time {duration!r}. Give one such as 90s, 10m or 1h30m.")
    return float(seconds)


def show(kind: Kind, amount: float) -> str:
    units = {
        "time": [("us", 1e-3), ("ms", 1), ("s", 1e3)],
        "flops": [("FLOPs", 1), ("kFLOPs", 1e3), ("MFLOPs", 1e6), ("GFLOPs", 1e9)],
        "size": [("B", 1), ("KB", 1e3), ("MB", 1e6), ("GB", 1e9)],
        "memory": [("KB RAM", 1e3), ("MB RAM", 1e6), ("GB RAM", 1e9)],
        "energy": [("uJ", 1e-3), ("mJ", 1), ("J", 1e3)],
    }[kind]
    unit, scale = next((pair for pair in reversed(units) if amount >= pair[1] * 0.9995), units[0])
    return f"{amount / scale:.3g} {unit}"
