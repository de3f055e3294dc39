"""A file's cells, before they are given a meaning."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qlsearch.data.survey.limits import LIMITS, check_limit
from qlsearch.data.survey.names import value_name
from qlsearch.data.survey.numbers import parse_numbers
from qlsearch.errors import InputError
from qlsearch.runtime.names import tidy

_TOTAL = re.compile(r"(grand )?totals?:?|sum|average|mean", re.I)


@dataclass(frozen=True, eq=False)
class Column:
    """Each distinct text is kept, and parsed, once: signal columns have few."""

    file: str
    number: int  # from 1
    name: str | None  # None in a file without a header
    texts: pa.Array
    codes: np.ndarray  # for each row, an index into `texts`
    comma_separated: bool = False

    @property
    def title(self) -> str:
        return self.name or f"column {self.number}"

    @cached_property
    def parsed(self) -> tuple[np.ndarray, np.ndarray]:
        return parse_numbers(self.texts, self.comma_separated)

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows hold each text."""
        return np.bincount(self.codes, minlength=len(self.texts))

    def distinct_numbers(self) -> np.ndarray:
        """The number in each text, or NaN. Stops at a text that is neither a number nor empty."""
        values, unreadable = self.parsed
        if unreadable.any():
            self.refuse(unreadable, "a plain number, such as -67 or 1234.5", "Correct or empty the cell.")
        return values

    def numbers(self) -> np.ndarray:
        return self.distinct_numbers()[self.codes]

    def names(self, spell: Callable[[str], str] = value_name) -> pd.Categorical:
        """The name in each row; missing where `spell` makes it empty."""
        names = [spell(text) for text in self.texts.to_pylist()]
        return pd.Categorical([name or None for name in names]).take(self.codes.astype(np.intp))

    def empty_texts(self) -> np.ndarray:
        return pc.equal(self.texts, "").to_numpy(zero_copy_only=False)

    def refuse(self, wrong_texts: np.ndarray, expected: str, fix: str) -> NoReturn:
        row = int(wrong_texts[self.codes].argmax())
        text = self.texts[int(self.codes[row])].as_py()[:60]
        raise InputError(f"{self.file}, data row {row + 1}: {self.title} is {text!r}. Expected {expected}. {fix}")


@dataclass(frozen=True)
class Table:
    file: str
    columns: list[Column]

    def __len__(self) -> int:
        return len(self.columns[0].codes)

    @property
    def has_header(self) -> bool:
        return self.columns[0].name is not None

    def empty_rows(self) -> np.ndarray:
        empty = np.ones(len(self), bool)
        for column in self.columns:
            if empty.any():
                empty &= column.empty_texts()[column.codes]
        return empty

    def refuse_totals(self) -> None:
        """A spreadsheet's last row may sum up the others, and would pass for a scan."""
        for row in np.flatnonzero(~self.empty_rows())[-1:]:
            for column in self.columns:
                if _TOTAL.fullmatch(column.texts[int(column.codes[row])].as_py()):
                    column.refuse(np.arange(len(column.texts)) == column.codes[row], "a scan", "Delete the row.")

    def without_empty_rows(self) -> Table:
        filled = ~self.empty_rows()
        return Table(self.file, [replace(column, codes=column.codes[filled]) for column in self.columns])


def check_names(column: Column) -> None:
    longest = pc.max(pc.utf8_length(column.texts)).as_py()
    check_limit("characters in a name", longest, f"{column.file}: a cell of {column.title}")


def check_size(file: str, rows: int, columns: int) -> None:
    for what, count in (("columns", columns), ("rows", rows), ("cells", rows * columns)):
        check_limit(what, count, file)


def from_arrow(file: str, cells: pa.Table, header: list[str] | None, comma_separated: bool = False) -> Table:
    """`cells` holds text, and no nulls."""
    if not cells.num_rows or not cells.num_columns:
        raise InputError(f"{file} has no rows of data. Expected a table of scans; check the export.")
    columns = []
    for index, values in enumerate(cells.columns):
        name = None if header is None else tidy(header[index])[: LIMITS["characters in a name"]]
        encoded = pc.dictionary_encode(values).combine_chunks()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(texts)))
        columns.append(Column(file, index + 1, name, texts, codes, comma_separated))
    # A separator at the end of each line makes a last column that isn't one.
    if len(columns) > 1 and not columns[-1].name and columns[-1].empty_texts().all():
        columns.pop()
    return Table(file, columns)
