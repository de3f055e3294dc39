"""Reads a table from each kind of file."""

import csv
import io
import zipfile
import zlib
from collections.abc import Iterable
from xml.etree.ElementTree import ParseError

import pyarrow as pa
import pyarrow.compute as pc

from qlsearch.data.survey.delimited import read_delimited
from qlsearch.data.survey.files import File, check_archive
from qlsearch.data.survey.limits import check_limit
from qlsearch.data.survey.names import listed
from qlsearch.data.survey.table import Table, check_size, from_arrow
from qlsearch.errors import InputError

_DAMAGED = (OSError, EOFError, ValueError, KeyError, csv.Error, zlib.error, zipfile.BadZipFile, ParseError)


def read_table(file: File) -> Table:
    read = {".xlsx": _read_workbook, ".parquet": _read_parquet}.get(file.suffix, read_delimited)
    try:
        return read(file.name, file.read())
    except InputError:
        raise
    except (*_DAMAGED, pa.ArrowException) as error:
        raise InputError(
            f"{file.name} can't be read: {str(error)[:200]!r}. Expected UTF-8 text, .xlsx or .parquet, whole and"
            " named for what it is. Save it again, for example as CSV UTF-8."
        ) from error


def _read_parquet(file: str, data: bytes) -> Table:
    import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    check_size(file, parquet.metadata.num_rows, parquet.metadata.num_columns)
    names = [field.name for field in parquet.schema_arrow if not pa.types.is_nested(field.type)]
    texts = [_as_text(parquet.read([name]).column(0)) for name in names]
    return from_arrow(file, pa.table(texts, names), names)


def _as_text(values: pa.ChunkedArray) -> pa.DictionaryArray:
    if pa.types.is_dictionary(values.type) or pa.types.is_null(values.type):
        values = values.cast(pa.string())
    encoded = pc.dictionary_encode(values.combine_chunks(), null_encoding="encode")
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.string()).fill_null(""))


def _read_workbook(file: str, data: bytes) -> Table:
    import openpyxl

    check_archive(zipfile.ZipFile(io.BytesIO(data)), file)
    sheets = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly, which would cut the table short
        if sheet.sheet_state == "visible" and (rows := _filled_rows(file, sheet.values)):
            sheets[sheet.title] = rows
    # Sheets of notes hold no row of several numbers.
    tables = [title for title, rows in sheets.items() if any(_count_numbers(row) > 1 for row in rows)] or list(sheets)
    if len(tables) > 1:
        raise InputError(f"{file} has several sheets of data ({listed(tables)}). Save each as a file of its own.")
    rows = sheets[tables[0]] if tables else []
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text).writerows(row + (None,) * (width - len(row)) for row in rows)
    return read_delimited(file, text.getvalue().encode(), ",")


def _filled_rows(file: str, rows: Iterable[Iterable[object]]) -> list[tuple[object, ...]]:
    filled: list[tuple[object, ...]] = []
    for number, row in enumerate(rows, 1):
        check_limit("rows", number, file)
        cells = list(row)
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            filled.append(tuple(cells))
            check_size(file, len(filled), len(cells))
    return filled


def _count_numbers(row: tuple[object, ...]) -> int:
    return sum(isinstance(cell, int | float) for cell in row)
