"""Works out which values in a file stand for "not heard"."""

from collections import Counter

import numpy as np

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.table import Column

PLACEHOLDER_FROM = 100  # 100, 127, 255 and the like are never readings
_STRONGEST = 20  # dBm; a phone that touches an AP may report a little above 0
_USUAL_MARKS = (0.0, -100.0, -105.0)
_WEAK = -90
_RARE = 0.05
_TYPICAL_DBM_BELOW = -10


def find_marks(columns: list[Column], given: float | None, earlier: tuple[float, ...], absent: int = 0) -> list[float]:
    """The values that mean "not heard", commonest first. `absent` counts the readings that a log leaves out."""
    counts: Counter[float] = Counter()
    for column in columns:
        values = column.distinct_numbers()
        absent += int(column.counts[np.isnan(values)].sum())
        for value, count in zip(values.tolist(), column.counts.tolist(), strict=True):
            if count and value == value:
                counts[value] += count
    marks = {value: counts.pop(value) for value in list(counts) if _is_certain(value, given)}
    if given not in marks:
        doubtful = {*_USUAL_MARKS, *earlier} if given is None else set()
        candidates = doubtful | {0.0, min(counts, default=0.0)}
        for value in sorted(candidates & counts.keys(), key=lambda value: (-counts[value], value)):
            if _stands_out(value, counts) or (value in doubtful and _fills_the_gaps(value, counts, marks, absent)):
                marks[value] = counts.pop(value)
    _check_readings(columns, counts, list(marks))
    return sorted(marks, key=lambda value: (-marks[value], value))


def _is_certain(value: float, given: float | None) -> bool:
    return value == given or value <= NOT_HEARD or value >= PLACEHOLDER_FROM


def _stands_out(value: float, counts: Counter[float]) -> bool:
    """Real readings thin out towards both ends of the range, so a peak there is a mark."""
    runner_up = max((count for other, count in counts.items() if other != value), default=0)
    is_peak = counts[value] >= max(20, 3 * runner_up, _RARE * counts.total())
    return is_peak and (value == 0 or value <= _WEAK)


def _fills_the_gaps(value: float, counts: Counter[float], marks: dict[float, int], absent: int) -> bool:
    """A usual mark is one, unless the file has a commoner way to say "not heard"."""
    count = counts[value]
    is_commonest = count >= absent + sum(marks.values())
    if value != 0:
        return is_commonest and (value == min(counts) or count == max(counts.values()))
    # Only a file that counts 0 dBm as a reading needs a positive mark.
    has_positive_mark = any(mark > 0 and times > count for mark, times in marks.items())
    return is_commonest or (not has_positive_mark and count > _RARE * counts.total())


def _check_readings(columns: list[Column], counts: Counter[float], marks: list[float]) -> None:
    typical = sum(count for value, count in counts.items() if value < _TYPICAL_DBM_BELOW)
    is_normalised = counts.total() > 20 and 2 * typical < counts.total()
    if max(counts, default=0) <= 0 and not is_normalised:
        return
    for column in columns:
        values = column.distinct_numbers()
        readings = ~np.isnan(values) & ~np.isin(values, marks)
        is_mostly_positive = 2 * column.counts[readings & (values > 0)].sum() > column.counts[readings].sum()
        strongest = _TYPICAL_DBM_BELOW if is_normalised else 0 if is_mostly_positive else _STRONGEST
        if (wrong := readings & (values > strongest)).any():
            column.refuse(
                wrong,
                "a signal in dBm, such as -67",
                "If it means 'not heard', say so with --missing; if the column is no signal, use --column ignore=NAME;"
                " otherwise convert the signals to dBm.",
            )
