"""Decides which column holds what: as the user says, else as in the earlier reading, else by name or position."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from qlsearch.data.survey.column_options import ColumnOption
from qlsearch.data.survey.names import listed, words
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.table import Column
from qlsearch.data.survey.vocabulary import ROLE_NAMES, bare_name, names_a_signal, role_of
from qlsearch.errors import InputError
from qlsearch.runtime.names import feature_key

_AXES = (("x", "y"), ("longitude", "latitude"))
_MANY_COLUMNS = ("signal", "scan", "ignore")
_LOG_ROLES = ("bssid", "rssi", "scan")


@dataclass
class Roles:
    columns: list[Column]
    of: dict[Column, str] = field(default_factory=dict)
    given: dict[Column, str] = field(default_factory=dict)  # those that the user chose, now or earlier
    scan_keys: list[Column] = field(default_factory=list)  # in a log, all that tell scans apart

    def every(self, role: str) -> list[Column]:
        return [column for column, held in self.of.items() if held == role]

    def one(self, role: str) -> Column | None:
        return next(iter(self.every(role)), None)

    def free(self) -> list[Column]:
        return [column for column in self.columns if column not in self.of]

    def axes(self) -> tuple[Column, Column] | None:
        for first, second in _AXES:
            if (x := self.one(first)) and (y := self.one(second)):
                return x, y
        return None


def assign_roles(data: list[Column], sides: list[Column], options: list[ColumnOption], like: Reading | None) -> Roles:
    roles = Roles(data + sides)
    for option in options:
        roles.of |= dict.fromkeys(option.select(data, sides), option.role)
    if like:
        _as_before(roles, like)
    roles.given = dict(roles.of)
    _by_name(roles, {feature_key(name) for name in like.features} if like else set())
    _by_position(roles, [column for column in sides if column.name is None])
    _check(roles, data[0].file)
    return roles


def _as_before(roles: Roles, like: Reading) -> None:
    overridden = set(roles.of.values()) - {"ignore"}
    same_layout = len(like.numbered_roles) == len(roles.columns)
    for index, column in enumerate(roles.columns):
        if column.name is not None:
            role = like.named_roles.get(column.name.casefold())
        else:
            role = like.numbered_roles[index] if same_layout else None
        if role and role not in overridden:
            roles.of.setdefault(column, role)


def _by_name(roles: Roles, features: set[str]) -> None:
    named = defaultdict(list)
    for column in roles.free():
        if column.name and (bare := bare_name(column.name)) and feature_key(column.name) not in features:
            named[bare].append(column)

    def candidates(role: str) -> list[Column]:
        names = ROLE_NAMES[role].split()
        return roles.every(role) or next((named[name] for name in names if name in named), [])

    # A wide table may also record the network that the phone was joined to.
    is_wide = sum(names_a_signal(column.name or "") and not role_of(column.name or "") for column in roles.free()) > 1
    is_log = bool(roles.every("bssid")) or (not is_wide and all(candidates(role) for role in ("bssid", "rssi")))
    skipped = set() if is_log else set(_LOG_ROLES)
    plain, geographic = _AXES
    chosen = set(roles.of.values())
    if chosen & set(geographic) or (not chosen & set(plain) and not all(map(candidates, plain))):
        skipped |= set(plain) if any(map(candidates, geographic)) else set()
    else:
        skipped |= set(geographic)
    for role in ROLE_NAMES:
        if role not in skipped:
            roles.of |= dict.fromkeys(candidates(role), role)
        if role == "rssi" and is_log:
            named.pop("level", None)  # in a log this is a signal level, not a floor


def _by_position(roles: Roles, unnamed: list[Column]) -> None:
    """In side files without a header: x, y and perhaps a height, or one column that the file's name explains."""
    by_file = defaultdict(list)
    for column in unnamed:
        by_file[column.file].append(column)
    for file, columns in by_file.items():
        if any(column in roles.of for column in columns):
            continue
        guessed: list[str] = []
        if len(columns) == 1:
            hints = [role_of(word) or role_of(word.removesuffix("s")) for word in words(file)]
            guessed = [hint for hint in hints if hint and hint not in _LOG_ROLES][-1:]
            if len(unnamed) == 1 and not roles.axes() and guessed in ([], ["x"], ["y"]):
                guessed = ["label"]
        elif len(columns) <= 3 and not any(np.any(column.parsed[1]) for column in columns):
            guessed = ["x", "y", "height"]
        if not guessed or any(roles.every(role) for role in guessed):
            raise InputError(
                f"{file} has no header, and what it holds isn't plain. Number the columns of the --positions files"
                f" from left to right and name them, as in --column x={columns[0].number}."
            )
        roles.of |= dict(zip(columns, guessed, strict=False))


def _check(roles: Roles, file: str) -> None:
    for role in dict.fromkeys(roles.of.values()):
        if role not in _MANY_COLUMNS and len(columns := roles.every(role)) > 1:
            raise InputError(
                f"{file} has several columns for {role}: {listed([column.title for column in columns])}. Expected"
                f" one; choose it with --column {role}={columns[0].number}."
            )
    for pair in (*_AXES, ("bssid", "rssi")):
        for present, absent in (pair, pair[::-1]):
            if (column := roles.one(present)) and not roles.one(absent):
                raise InputError(
                    f"{file} has {present} in {column.title} but no {absent}. Name that column with"
                    f" --column {absent}=NAME, or leave both out with --column ignore={column.name or column.number}."
                )
