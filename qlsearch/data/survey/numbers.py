"""Numbers as people and spreadsheets write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qlsearch.runtime.names import tidy

_NO_NUMBER = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null", "inf", "-inf", "infinity", "-infinity"}
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?) ?(?:dbm)?", re.I)
_HUGE = 1e30  # loggers write infinity, or the largest float, for "no value"
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(tidy(text)))


def is_word(text: str) -> bool:
    """Neither a number nor a way to write that there is none."""
    return tidy(text).lower() not in _NO_NUMBER and not is_number(text)


def parse_numbers(texts: pa.Array, comma_separated: bool) -> tuple[np.ndarray, np.ndarray]:
    """A column's texts as floats, with NaN for no number, and a mask of the texts that can't be read."""
    try:
        filled = pc.if_else(pc.equal(texts, ""), None, texts)
        values = filled.cast(pa.float64()).to_numpy(zero_copy_only=False)
        unreadable = np.zeros(len(texts), bool)
    except pa.ArrowInvalid:
        cells = [tidy(text) for text in texts.to_pylist()]
        written = [match[1] if (match := _NUMBER.fullmatch(cell)) else "nan" for cell in cells]
        if _has_decimal_commas(written, comma_separated):
            written = [number.replace(",", ".") for number in written]
        values = np.array([np.nan if "," in number else float(number) for number in written])
        unreadable = np.isnan(values) & np.array([cell.lower() not in _NO_NUMBER for cell in cells])
    return np.where(np.abs(values) < _HUGE, values, np.nan), unreadable


def _has_decimal_commas(numbers: list[str], comma_separated: bool) -> bool:
    if any("." in number for number in numbers):
        return False
    return not comma_separated or any("," in number and not _THOUSANDS.fullmatch(number) for number in numbers)
