"""Reads a table from text with any of the usual separators."""

import csv
import io
from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from qlsearch.data.survey.header import find_header
from qlsearch.data.survey.numbers import is_number
from qlsearch.data.survey.table import Table, check_size, from_arrow
from qlsearch.errors import InputError

# Commas come last, because in a file with another separator they are decimal marks.
_SEPARATORS = "\t;|,"
_ONE_COLUMN = "\x1f"
_HEAD_LINES = 60
_BLOCK_BYTES = 1 << 24


def read_delimited(file: str, data: bytes, separator: str | None = None) -> Table:
    lines = list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""), _HEAD_LINES))
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise InputError(f"{file} is empty. Expected a table of scans; check the export.")
    separator = separator or _find_separator(filled)
    if separator == " ":
        return read_delimited(file, b"\n".join(b"\t".join(line.split()) for line in data.splitlines()), "\t")

    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*(([cell.strip() for cell in row], reader.line_num) for row in reader), strict=True)
    width, _ = _usual_width(list(rows))
    check_size(file, data.count(b"\n"), width)
    header, before_data = find_header(list(rows), width)
    cells = _parse(file, data, separator, width, skip=ends[before_data - 1] if before_data else 0)
    table = from_arrow(file, cells, header and header + [""] * width, comma_separated=separator == ",")
    if header and (any(header[width:]) or len(table.columns) > len(header)):
        raise InputError(f"{file} has {len(header)} column names above rows of {width} cells. Name every column.")
    if b'"' in data:
        _check_quotes(table, separator)
    return table


def _find_separator(lines: list[str]) -> str:
    agreeing = {}
    for separator in _SEPARATORS:
        rows = list(csv.reader(lines, delimiter=separator))
        width, count = _usual_width(rows)
        if width > 1 and 2 * sum(len(row) > 1 for row in rows[len(rows) // 2 :]) >= len(rows) - len(rows) // 2:
            agreeing[separator] = count
    if agreeing:
        return max(agreeing, key=lambda separator: agreeing[separator])
    spaced = [line.split() for line in lines[len(lines) // 2 :]]
    mostly_numbers = all(len(cells) > 1 and 2 * sum(map(is_number, cells)) > len(cells) for cells in spaced)
    return " " if mostly_numbers else _ONE_COLUMN


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The width that holds most cells, which a title's doesn't, and how many rows have it."""
    widths = Counter(len(row) for row in rows if row)
    return max(widths.items(), key=lambda item: (item[0] - 1) * item[1])


def _parse(file: str, data: bytes, separator: str, width: int, skip: int) -> pa.Table:
    ragged = []

    def skip_if_blank(row: arrow_csv.InvalidRow) -> str:
        if not row.text.strip(f" \t{separator}") or row.text.startswith("#"):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(index) for index in range(width)]
    text = pa.dictionary(pa.int32(), pa.string())
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(data if data.endswith((b"\n", b"\r")) else data + b"\n"),
            arrow_csv.ReadOptions(column_names=names, skip_rows=skip, block_size=_BLOCK_BYTES, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, text)),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            f"{file}, row {row.number}: expected {width} cells like the other rows, but found {row.actual_columns}"
            f" in {row.text[:60]!r}. Complete or delete the row."
        ) from None


def _check_quotes(table: Table, separator: str) -> None:
    """A quote left open swallows the rows below it without a parsing error."""
    for column in table.columns:
        spans_lines = pc.match_substring(column.texts, "\n")
        holds_a_row = pc.greater_equal(pc.count_substring(column.texts, separator), len(table.columns) - 1)
        swallowed = pc.and_(spans_lines, holds_a_row).to_numpy(zero_copy_only=False)
        if swallowed.any():
            column.refuse(swallowed, "one value, not several rows", "Close the quotation mark.")
