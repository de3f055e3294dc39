"""Takes the readings out of a wide table or a log.

Both readers return the readings, the values that stood for "not heard", and the row that holds each scan's facts.
"""

from dataclasses import dataclass

import numpy as np

from qlsearch.data.survey.limits import check_limit
from qlsearch.data.survey.long_log import group_scans
from qlsearch.data.survey.names import value_name
from qlsearch.data.survey.not_heard import find_marks
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.roles import Roles
from qlsearch.data.survey.signal_columns import find_signals
from qlsearch.data.survey.table import Column, Table, check_names
from qlsearch.runtime.names import feature_name


@dataclass(frozen=True)
class Heard:
    """One AP's readings. Most APs are heard in few scans, so only those are kept."""

    name: str
    scans: np.ndarray
    dbm: np.ndarray


def read_wide(
    table: Table, roles: Roles, rows: np.ndarray, options: SurveyOptions, like: Reading | None
) -> tuple[list[Heard], list[float], np.ndarray]:
    signals = find_signals(table, roles, options, like)
    if not table.has_header and not like and not options.name_pattern:
        _take_lone_column_as_label(roles)
    marks = find_marks([column for _, column in signals], options.missing, like.missing if like else ())
    if like and not marks and len(signals) == len(roles.columns) and _has_gaps(signals, rows):
        rows = np.arange(len(table))  # in a file of signals alone, a row of empty cells is a scan that heard nothing
    heard = []
    for name, column in signals:
        values = _readings(column, marks)
        codes = column.codes if len(rows) == len(table) else column.codes[rows]
        scans = np.flatnonzero(np.take(~np.isnan(values), codes)).astype(np.int32)
        heard.append(Heard(name, scans, values[codes[scans]]))
    return heard, marks, rows


def read_log(
    roles: Roles, bssid: Column, rssi: Column, rows: np.ndarray, options: SurveyOptions, like: Reading | None
) -> tuple[list[Heard], list[float], np.ndarray]:
    check_names(bssid)
    named = bssid.names(lambda text: feature_name(value_name(text)))
    aps, names = named.codes[rows].astype(np.int64) + 1, ["", *named.categories]
    check_limit("access points", len(named.categories), bssid.file)
    scans, identifying = group_scans(roles, aps, rows)
    gaps = sum((column.names().isna()[rows] for column in roles.of if column not in (bssid, rssi)), np.zeros(len(rows)))
    order = np.lexsort((gaps, scans))
    fullest_rows = rows[order[np.unique(scans[order], return_index=True)[1]]]
    roles.scan_keys = identifying
    absent = max(len(fullest_rows) * len(named.categories) - len(rows), 0)
    marks = find_marks([rssi], options.missing, like.missing if like else (), absent)
    dbm = _readings(rssi, marks)[rssi.codes[rows]]
    heard = []
    for name, own in zip(
        names, np.split(np.argsort(aps), np.cumsum(np.bincount(aps, minlength=len(names)))[:-1]), strict=True
    ):
        own = own[~np.isnan(dbm[own])]
        if name:
            heard.append(Heard(name, scans[own], dbm[own]))
    return heard, marks, fullest_rows


def _readings(column: Column, marks: list[float]) -> np.ndarray:
    values = column.distinct_numbers()
    return np.where(np.isin(values, marks), np.nan, values).astype(np.float32)


def _has_gaps(signals: list[tuple[str, Column]], rows: np.ndarray) -> bool:
    return not len(rows) or any(column.empty_texts()[column.codes[rows]].any() for _, column in signals)


def _take_lone_column_as_label(roles: Roles) -> None:
    free = roles.free()
    if len(free) == 1 and set(roles.of.values()) <= {"signal", "ignore"}:
        repeats = 2 * len(free[0].texts) <= len(free[0].codes)  # an id or a time doesn't
        if repeats:
            roles.of[free[0]] = "label"
