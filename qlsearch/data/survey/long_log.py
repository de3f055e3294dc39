"""Groups the rows of a log, one for each scan and AP, into scans."""

import numpy as np
import pandas as pd

from qlsearch.data.survey.names import listed
from qlsearch.data.survey.roles import Roles
from qlsearch.data.survey.table import Column
from qlsearch.data.survey.vocabulary import names_another_measurement, role_of
from qlsearch.errors import InputError

_FEWEST_READINGS_A_SCAN = 1.5
_LEAST_SHARED = 0.3
_MOST_REPEATS = 0.4  # as a share of rows; beyond it, several scans have been taken for one


def group_scans(roles: Roles, aps: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, list[Column]]:
    """A scan number for each of `rows`, in order of first appearance, and the columns that tell scans apart.

    Counters often start again for each point, phone or session, so a scan column is not trusted alone.
    """
    identifying = roles.every("scan") or roles.every("time")
    scans = np.zeros(len(rows), np.int64)
    for column in identifying:
        scans = _split(scans, _codes(column, rows, None))
    runs = np.cumsum(np.diff(scans, prepend=scans[:1]) != 0)
    used = list(identifying)

    def split_by(column: Column) -> np.ndarray:
        return _split(scans, _codes(column, rows, runs))

    for column in (each for role in ("building", "floor", "label", "phone") for each in roles.every(role)):
        scans, used = _adopt(scans, split_by(column), used, column)
    for column in roles.axes() or ():
        # Coordinates that change with every row belong to a walk, not to another scan.
        if not _is_shattered(finer := split_by(column), aps):
            scans, used = _adopt(scans, finer, used, column)
    is_given = "scan" in roles.given.values()
    if not is_given:
        for column in roles.every("time") + roles.free():
            describes_ap = names_another_measurement(column.name or "") or role_of(column.name or "") == "bssid"
            if not describes_ap and _repeats(scans, aps) and _explains_repeats(scans, finer := split_by(column), aps):
                scans, used = _adopt(scans, finer, used, column)
        if _explains_repeats(scans, finer := _split(scans, runs), aps):
            scans = finer
        _check(roles.columns[0].file, scans, aps, used)
    return scans, used


def _codes(column: Column, rows: np.ndarray, runs: np.ndarray | None) -> np.ndarray:
    """Logs may write a scan's facts on one row alone, so empty cells take those of their run of rows."""
    codes = column.names().codes[rows].astype(np.int64) + 1
    if codes.all():
        return codes
    known = pd.Series(np.where(codes, codes, np.nan))
    filled = known.ffill() if runs is None else known.groupby(runs).ffill().groupby(runs).bfill()
    return filled.fillna(0).to_numpy(np.int64)


def _split(scans: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return pd.factorize(scans * (codes.max() + 1) + codes)[0]


def _adopt(scans: np.ndarray, finer: np.ndarray, used: list[Column], column: Column) -> tuple[np.ndarray, list[Column]]:
    return finer, [*used, column] if finer.max() > scans.max() else used


def _repeats(scans: np.ndarray, aps: np.ndarray) -> int:
    return len(scans) - 1 - int(_split(scans, aps).max())


def _explains_repeats(scans: np.ndarray, finer: np.ndarray, aps: np.ndarray) -> bool:
    """Two real scans from one place share many of their APs; the pieces of one scan share few."""
    cuts = finer.max() - scans.max()
    usual_size = np.bincount(finer)[finer].mean()
    shared = _repeats(scans, aps) - _repeats(finer, aps)
    return bool(cuts > 0 and shared >= cuts * max(2, _LEAST_SHARED * usual_size))


def _is_shattered(scans: np.ndarray, aps: np.ndarray) -> bool:
    return bool(np.ptp(aps) > 1 and len(scans) < _FEWEST_READINGS_A_SCAN * (scans.max() + 1))


def _check(file: str, scans: np.ndarray, aps: np.ndarray, used: list[Column]) -> None:
    if _is_shattered(scans, aps):
        problem = "most scans hear one AP"
    elif _repeats(scans, aps) > _MOST_REPEATS * len(scans):
        problem = "most APs repeat within a scan"
    else:
        return
    grouping = f"grouped by {listed([column.title for column in used])}" if used else "with no scan or time column"
    raise InputError(
        f"{file} is a log of one reading a row, but {grouping}, {problem}. Name the columns that identify a scan"
        " with --column scan=NAME, once for each."
    )
