"""Printing studies."""

import shlex
from typing import Any

from qlsearch.cli.output import plain, print_table
from qlsearch.data.tasks import describe_error
from qlsearch.search.database import shown_storage
from qlsearch.space.budget import show
from qlsearch.verbs.front import Row
from qlsearch.verbs.summary import Summary


def print_summary(summary: Summary, arguments: dict[str, Any]) -> None:
    data, baseline = summary.data, summary.baseline
    has_zones = bool(data.targets.zones)
    zone = "floor" if any(zone.floor for zone in data.targets.zones) else "building"

    def cells(label: str, row: Row) -> list[object]:
        errors = [data.task.describe(row[name]) for name in ("calibration_error", "test_error")]
        size = show("size", row["size_bytes"]) + (
            f" ({show('size', row['zipped_bytes'])} zipped)" if row["zipped_bytes"] else ""
        )
        costs = [
            show("time", row["latency_ms"]),
            show("time", row["latency_p95_ms"]),
            show("flops", row["flops"]),
            size,
        ]
        return [
            label,
            row["trial"],
            *errors,
            *[f"{row['test_zone_rate'] or 0:.1%}"] * has_zones,
            *costs,
            row["exits"],
            row["network"],
        ]

    header = [
        "",
        "trial",
        "calibration",
        "test error",
        *[f"right {zone}"] * has_zones,
        "mean",
        "p95",
        "work",
        "size",
        "exits",
        "network",
    ]
    simulated = " (simulated data)" * data.simulated
    left = (0, len(header) - 1)
    print(plain(f"Study {summary.study}{simulated} on {summary.device}. Budgets: {summary.budgets}.\n"))
    print_table(header, (cells("*" * row["recommended"], row) for row in summary.front), left)
    print()
    compared = [cells(role, row) for role, row in summary.compared.items()]
    if baseline:
        figures = [data.task.describe(baseline.test_error), *[f"{baseline.test_zone_rate or 0:.1%}"] * has_zones]
        compared.append([baseline.name, "", "", *figures, "", "", "", "", "", ""])
    print_table(header, compared, left)
    print("", *map(plain, summary.remarks), sep="\n")

    storage = ["--storage", shown_storage(arguments["storage"])] if "storage" in arguments else []
    artifacts = ["--artifacts", arguments["artifacts"]] if "artifacts" in arguments else []
    where = ["--study", summary.study, *storage, *artifacts]
    export, report = ["qlsearch", "export", *where, "--out", "bundle"], ["qlsearch", "report", *where]
    dashboard = ["qlsearch", "dashboard", *storage]
    print(
        "\nNext:",
        *(plain(f"  {shlex.join(words)}") for words in (export, report, dashboard)),
        sep="\n",
    )


def print_studies(studies: list[dict[str, Any]]) -> None:
    def cells(study: dict[str, Any]) -> list[object]:
        best = study["recommended"]
        figures = (
            [describe_error(study["task"], best["test_error"]), show("time", best["latency_ms"])] if best else ["", ""]
        )
        return [
            *(study[name] for name in ("study", "networks", "device", "budgets", "used", "trials", "front")),
            *figures,
        ]

    header = ["study", "networks", "device", "budgets", "used", "trials", "front", "test error", "latency"]
    print_table(header, map(cells, studies), left=range(5))
