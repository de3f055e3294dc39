"""An analysis as tables of text, which the terminal and the page both show."""

from dataclasses import dataclass
from typing import Any

from qlsearch.data.tasks import describe_error
from qlsearch.space.budget import show

ESTIMATE = "~"

Analysis = dict[str, Any]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    left: tuple[int, ...] = (0,)  # the columns that hold words


def depth_table(analysis: Analysis) -> Table:
    rows = [
        [f"exit {row['ends_at']}" if row["ends_at"] else "its last layer", *_by_depth(analysis, row)]
        for row in analysis["depth"]
    ]
    return Table(["ends at", "layers", "work", "calibration", "test error", "latency"], rows)


def trials_table(analysis: Analysis) -> Table:
    rows = [[str(row["trial"]), *_by_depth(analysis, row), row["network"]] for row in analysis["trials_by_depth"]]
    return Table(["trial", "layers", "work", "calibration", "test error", "latency", "network"], rows, (0, 6))


def sensitivity_table(analysis: Analysis) -> Table:
    by_threshold: dict[float, list[str]] = {}
    for row in analysis["sensitivity"]:
        calibration, _, latency = _scores(analysis, row)
        by_threshold.setdefault(row["threshold"], []).append(f"{calibration} {latency:>9}")
    methods = dict.fromkeys(method_name(row["method"]) for row in analysis["sensitivity"])
    return Table(["threshold", *methods], [[f"{threshold:g}", *cells] for threshold, cells in by_threshold.items()])


def combinations_table(analysis: Analysis) -> Table:
    rows = [
        [
            exits_name(row["exits"]),
            ", ".join(f"{threshold:.3g}" for threshold in row["thresholds"]),
            f"{sum(row['shares'][:-1]):.0%}",
            *_scores(analysis, row),
            show("size", row["size_bytes"]),
            "unknown" if row["peak_memory_bytes"] is None else show("size", row["peak_memory_bytes"]),
            "yes" if row["within_tolerance"] else "no",
        ]
        for row in analysis["combinations"]
    ]
    scores = ["calibration", "test error", "latency"]
    return Table(
        ["exits on", "thresholds", "leave early", *scores, "size", "peak memory", "in tolerance"], rows, (0, 1)
    )


def baselines_table(analysis: Analysis) -> Table:
    has_zones = analysis["baselines"][0]["test_zone_rate"] is not None
    rows = [
        [row["name"], describe_error(analysis["task"], row["test_error"])]
        + ([f"{row['test_zone_rate']:.1%}"] if has_zones else [])
        for row in analysis["baselines"]
    ]
    return Table(["model", "test error", *["right building and floor"] * has_zones], rows)


def estimates_note(analysis: Analysis, *parts: str) -> str:
    rows = (row for part in parts for row in analysis[part])
    marked = f" Those marked {ESTIMATE} are estimated from the timed paths of trial {analysis['trial']}."
    return f"Latencies are means on {analysis['device']}." + marked * any(row["estimated"] for row in rows)


def method_name(method: str) -> str:
    return method.replace("_", " ")


def exits_name(exits: list[int]) -> str:
    return " + ".join(map(str, exits)) or "none"


def latency_text(row: dict[str, Any]) -> str:
    return str(ESTIMATE * row["estimated"] + show("time", row["latency_ms"]))


def _by_depth(analysis: Analysis, row: dict[str, Any]) -> list[str]:
    return [str(row["layers"]), show("flops", row["flops"]), *_scores(analysis, row)]


def _scores(analysis: Analysis, row: dict[str, Any]) -> list[str]:
    errors = (describe_error(analysis["task"], row[name]) for name in ("calibration_error", "test_error"))
    return [*errors, latency_text(row)]
