"""What the charts share: axes, and lines across them."""

import math
from collections.abc import Iterable
from typing import Any

from qlsearch.space.budget import show

BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#9aa0a6"

Json = dict[str, Any]


def titled(text: str, **more: Any) -> Json:
    return {"title": {"text": text}, **more}


def error_axis(task: str, part: str) -> Json:
    units = {"ticksuffix": " m", "hoverformat": ".2f"} if task == "localization" else {"tickformat": ".3~%"}
    return titled(f"{part} error", **units)


def latency_axis(times_ms: Iterable[float]) -> Json:
    """Logarithmic, with round ticks in units that people use."""
    logs = [math.log10(ms) for ms in times_ms]
    margin = 0.06 * (max(logs) - min(logs)) + 0.06
    low, high = min(logs) - margin, max(logs) + margin
    span = high - low
    steps = (1,) if span > 2.5 else (1, 2, 5) if span > 0.9 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    ticks = [step * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for step in steps]
    texts = [show("time", tick) for tick in ticks]
    return titled("mean latency", type="log", range=[low, high], tickvals=ticks, ticktext=texts)


def rule(axis: str, value: float, name: str, color: str = GREY) -> Json:
    """A dashed line across the chart at this value of "x" or "y", with an entry in the legend."""
    across = "y" if axis == "x" else "x"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
    return {"type": "line", "name": name, "showlegend": True, "line": {"color": color, "dash": "dash"}, **ends}
