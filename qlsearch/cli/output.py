"""Writing to a terminal or a spreadsheet so that users' text stays text."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?$)\s*[=+\-@\t\r]")


def plain(text: object) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def warn(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = ()) -> None:
    """Columns are aligned right, but for those in `left`. Nothing wraps, so that no figure is cut short."""
    cells = [[plain(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        aligned = (cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print("  ".join(aligned).rstrip())


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run a label such as "=CMD()"
        value = value.replace("\r", "\n")  # the writer would leave it unquoted, and so begin a new row
        return f"'{value}" if _FORMULA.match(value) else value
    return json.dumps(value) if isinstance(value, dict | list) else value
