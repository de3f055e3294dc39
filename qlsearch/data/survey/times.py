"""Reads times as seconds. They only tell bursts of scans apart, so one that can't be read is NaN, not an error."""

import numpy as np
import pandas as pd

from qlsearch.data.survey.table import Column

_DAY_AND_MONTH = r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})\b"
_CLOCK = r"^(?=\d{1,2}:\d\d)"
_SECONDS_A_DAY = 86_400
_SPREADSHEET_DAYS_TO_1970 = 25_569
_MOST_LOOSE_TEXTS = 20_000  # parsing without a format takes about 0.1 ms a text


def read_times(column: Column, date: Column | None) -> np.ndarray:
    """`date` holds the day, where `column` has only the time of day."""
    values, unreadable = column.parsed
    if unreadable.sum() <= (~np.isnan(values)).sum():
        return _from_numbers(values)[column.codes]
    texts = pd.Series(column.texts.to_pylist(), dtype=str)
    seconds = _from_texts(texts.str.replace(r"^(\d{1,2}:\d\d)", r"1970-01-01 \1", regex=True))[column.codes]
    if date is not None and texts.str.contains(_CLOCK).any():
        return seconds + read_times(date, None)
    return seconds


def _from_numbers(values: np.ndarray) -> np.ndarray:
    distinct = np.unique(values[~np.isnan(values)])
    typical = np.median(distinct) if len(distinct) else 0
    if 1.9e13 < typical < 2.2e13:  # 20240131093000
        return _parse(pd.Series([f"{value:.0f}" for value in values]), "%Y%m%d%H%M%S")
    # No phone scans a hundred times a second, so steps that small are fractions of a spreadsheet's days.
    if 30_000 < typical < 80_000 and len(distinct) > 1 and np.diff(distinct).min() < 0.001:
        return np.round((values - _SPREADSHEET_DAYS_TO_1970) * _SECONDS_A_DAY, 3)
    per_second = next((10.0**digits for digits in (9, 6, 3) if typical > 10.0 ** (8 + digits)), 1.0)
    return values / per_second


def _from_texts(texts: pd.Series) -> np.ndarray:
    """Of day first and month first, takes the order that reads most dates, then the one with the shortest survey."""
    has_both = texts.str.contains(r"^\d{1,2}[-/.]\d{1,2}[-/.]\d").any()
    readings = []
    for order in (r"\3-\2-\1", r"\3-\1-\2") if has_both else (r"\3-\2-\1",):
        ordered = texts.str.replace(_DAY_AND_MONTH, order, regex=True).str.replace(r"^(\d\d-)", r"20\1", regex=True)
        readings.append((ordered, _parse(ordered, "ISO8601")))
    if all(np.isnan(seconds[(texts != "").to_numpy()]).any() for _, seconds in readings):
        for ordered, seconds in readings:
            if (unread := np.isnan(seconds)).sum() <= _MOST_LOOSE_TEXTS:
                seconds[unread] = _parse(ordered[unread], "mixed")
    return min((seconds for _, seconds in readings), key=_implausibility)


def _implausibility(seconds: np.ndarray) -> tuple[int, float]:
    known = seconds[~np.isnan(seconds)]
    return -len(known), float(np.ptp(known)) if len(known) else 0.0


def _parse(texts: pd.Series, layout: str) -> np.ndarray:
    moments = pd.to_datetime(texts, format=layout, errors="coerce", utc=True)
    return (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds().to_numpy(float, copy=True)
