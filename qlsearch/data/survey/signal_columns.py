"""Tells a wide table's signal columns from its other numbers, which would leak the answer."""

from collections import Counter

import numpy as np

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.names import counted, listed
from qlsearch.data.survey.not_heard import PLACEHOLDER_FROM
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.roles import Roles
from qlsearch.data.survey.table import Column, Table
from qlsearch.data.survey.vocabulary import names_a_signal, names_another_measurement, role_of
from qlsearch.errors import InputError
from qlsearch.runtime.names import MAC, feature_key, feature_name

_TYPICAL_DBM_AT_MOST = -20
_LOWEST_MARK = -255


def find_signals(table: Table, roles: Roles, options: SurveyOptions, like: Reading | None) -> list[tuple[str, Column]]:
    """Each signal column with its AP's name. Records them in `roles`."""
    known = like.features if like else options.features
    free = [column for column in table.columns if column not in roles.of]
    given = [column for column in table.columns if roles.of.get(column) == "signal"]
    if table.has_header:
        columns = given or _by_header(free, known, options.missing)
        names = [feature_name(column.title) for column in columns]
    else:
        all_signals = known is not None and len(free) == len(known)
        columns = given or (free if all_signals else [each for each in free if _holds_dbm(each, options.missing)])
        names = _names_by_position(table.file, len(columns), options, like) if columns else []
    roles.of |= dict.fromkeys(columns, "signal")
    if not given:
        _check(table, roles, columns, known)
    _refuse_shared_names(table.file, names)
    return list(zip(names, columns, strict=True))


def looks_like_signal(column: Column, missing: float | None) -> bool:
    return _may_be_an_ap(column) and _holds_dbm(column, missing, heard=True)


def _may_be_an_ap(column: Column) -> bool:
    if not (name := column.name):
        return False
    return not (names_another_measurement(name) or role_of(name) or _holds_addresses(column))


def _by_header(free: list[Column], known: tuple[str, ...] | None, missing: float | None) -> list[Column]:
    """Where most columns of dBm are named alike, as APs or as one numbered family, the odd ones are something else."""
    keys = set(map(feature_key, known or ()))
    named: list[Column] = []
    others: list[Column] = []
    for column in free:
        name = column.name or ""
        if feature_key(name) in keys:
            named.append(column)
        elif _may_be_an_ap(column):
            is_named = names_a_signal(name) and (not keys or _holds_dbm(column, missing))
            (named if is_named else others).append(column)
    heard = [column for column in others if _holds_dbm(column, missing, heard=True)]
    if len(named) > len(heard):
        return named
    stems = Counter(stem for column in heard if (stem := _stem(column)))
    families = [column for column in others if _stem(column) in stems]
    if 2 * max(stems.values(), default=0) > max(len(heard), 2):
        heard = []
    # An AP that is never heard counts only if its name is a number, or belongs to a family.
    silent = [column for column in others if heard and column.title.isdigit() and _holds_dbm(column, missing)]
    return list(dict.fromkeys(named + families + heard + silent))


def _stem(column: Column) -> str:
    """The `b` of `b3001`; empty unless the name ends in a number."""
    return column.title.rstrip("0123456789").casefold() if column.title[-1].isdigit() else ""


def _holds_dbm(column: Column, missing: float | None, heard: bool = False) -> bool:
    """Whether most values are readings or marks for "not heard"; with `heard`, some must be readings."""
    values, unreadable = column.parsed
    unmarked = ~np.isnan(values) & ~np.isin(values, (0, PLACEHOLDER_FROM, np.nan if missing is None else missing))
    typical = column.counts[unmarked & (values > NOT_HEARD) & (values <= _TYPICAL_DBM_AT_MOST)].sum()
    unusual = unmarked & ((values > _TYPICAL_DBM_AT_MOST) | (values < _LOWEST_MARK))
    if typical:
        # A single value far out of range, however common, is a mark.
        far = column.counts[unusual & (np.abs(values) >= PLACEHOLDER_FROM)].max(initial=0)
        return bool(typical >= column.counts[unusual | unreadable].sum() - far)
    is_mostly_words = column.counts[unreadable].sum() > column.counts[~np.isnan(values)].sum()
    return not heard and not unusual.any() and not is_mostly_words


def _names_by_position(file: str, count: int, options: SurveyOptions, like: Reading | None) -> list[str]:
    if like and not like.features_by_position and not options.features:
        raise InputError(
            f"{file} has no header, but the training data named its APs. Add the header, or list the file's APs in"
            " order with --features."
        )
    known = options.features or (like.features if like else None)
    if known and len(known) != count:
        raise InputError(
            f"{file} has no header and {counted(count, 'signal column')}, but {len(known):,} were expected. Add a"
            " header, or give their numbers, as in --column signal=1-7."
        )
    return [feature_name(name) for name in known] if known else [f"ap{number + 1}" for number in range(count)]


def _check(table: Table, roles: Roles, signals: list[Column], known: tuple[str, ...] | None) -> None:
    addresses = [column for column in roles.free() if _holds_addresses(column)]
    if addresses and 2 * len(addresses) >= len(signals):
        raise InputError(
            f"{table.file} has MAC addresses in {listed([column.title for column in addresses])}. Expected a column"
            " for each AP, or a log with one reading a row. For a log, add --column bssid=NAME --column rssi=NAME."
        )
    if not signals:
        expected = f"the APs {listed(known, 3)}" if known else "a column of dBm, such as -67, for each AP"
        raise InputError(
            f"{table.file} has no signal columns among {listed([column.title for column in table.columns])}. Expected"
            f" {expected}. Name them with --column signal=PATTERN and the value for 'not heard' with --missing; give"
            " a file of coordinates with --positions."
        )


def _holds_addresses(column: Column) -> bool:
    texts = column.texts[:20].to_pylist()
    return sum(bool(MAC.fullmatch(text)) and not text.isdigit() for text in texts) > len(texts) / 2


def _refuse_shared_names(file: str, names: list[str]) -> None:
    """Two columns with one MAC address are one AP, but two with one network name may not be."""
    seen = set()
    for name in names:
        if name.casefold() in seen and not MAC.fullmatch(name):
            raise InputError(f"{file} has two signal columns named {name!r}. Give each AP a name of its own.")
        seen.add(name.casefold())
