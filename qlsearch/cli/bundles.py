"""Printing what a bundle is, answers and scores."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qlsearch.bundle.manifest import MODEL, read_manifest
from qlsearch.cli.output import plain, print_table, warn, write_csv
from qlsearch.data.tasks import describe_error
from qlsearch.errors import InputError
from qlsearch.files import written_atomically
from qlsearch.space.budget import show

if TYPE_CHECKING:
    import pandas as pd


def print_exported(out: Path, is_kit: bool) -> None:
    if is_kit:
        print(plain(f"Wrote {len(list(out.glob('*.tflite')))} files to time. {out / 'README.md'} says how."))
        return
    manifest = read_manifest(out)
    figures = manifest.figures
    print(plain(f"Wrote {out / MODEL}: trial {figures['trial']} of {figures['study']} ({figures['network']})."))
    costs = f"{show('time', figures['latency_ms'])} on {manifest.device}, {show('size', figures['size_bytes'])}"
    print(
        plain(
            f"Test error {describe_error(manifest.task, figures['test_error'])}, {costs}. It answers as the study did."
        )
    )


def check_spares_inputs(out: Path | None, inputs: list[str], bundle: Path) -> None:
    if out is None or not out.exists():
        return
    if out.is_dir():
        raise InputError(f"--out {out} is a folder. Give a file, such as {out / 'answers.csv'}.")
    own = (bundle / name for name in read_manifest(bundle).files)
    if any(path.exists() and out.samefile(path) for path in (*map(Path, inputs), *own)):
        raise InputError(f"--out {out} is one of the inputs, and would be lost. Give another file.")


def write_predictions(table: pd.DataFrame, out: Path | None) -> None:
    for note in table.attrs["notes"]:
        warn(note)
    rounded = table.astype({"confidence": float}).round(
        {"x": 3, "y": 3, "longitude": 8, "latitude": 8, "confidence": 4}
    )
    rows = rounded.astype(object).where(rounded.notna(), None).to_numpy().tolist()
    if out is None or (out.exists() and not out.is_file()):
        if sys.stdout.isatty():
            rows = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        write_csv(sys.stdout, table.columns, rows)
        return
    with written_atomically(out) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table.columns, rows)


def print_evaluation(figures: dict[str, Any]) -> None:
    for note in figures["notes"]:
        warn(note)
    error, low, high = (
        describe_error(figures["task"], value) for value in (figures["error"], *figures["error_interval"])
    )
    print(f"Error {error} on {figures['rows']:,} rows (95% interval {low} to {high}).")
    if "median_error" in figures:
        print(f"Median {figures['median_error']:.2f} m, 95th percentile {figures['p95_error']:.2f} m.")
    if figures.get("zone_rate") is not None:
        print(f"Right building and floor: {figures['zone_rate']:.1%}.")
    if len(figures["path_shares"]) > 1:
        print(f"Answered by each path: {', '.join(f'{share:.1%}' for share in figures['path_shares'])}.")


def print_calibration(result: dict[str, Any]) -> None:
    rows = (
        [
            "*" * (index == result["chosen"]),
            describe_error(result["task"], point["calibration_error"]),
            show("time", point["latency_ms"]),
            show("time", point["latency_p95_ms"]),
            "yes" if point["keeps_accuracy"] else "not shown",
            ", ".join("off" if threshold < 0 else f"{threshold:.3g}" for threshold in point["thresholds"])
            or "no exits",
        ]
        for index, point in enumerate(result["operating_points"])
    )
    print_table(["", "calibration", "mean", "p95", "keeps accuracy", "thresholds"], rows, left=(0, 4, 5))
    print(plain(f"\nTimed on {result['device']}. The manifest now holds the marked thresholds."))
