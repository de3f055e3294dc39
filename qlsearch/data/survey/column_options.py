"""Reads `--column ROLE=NAME`."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from qlsearch.data.survey.table import Column
from qlsearch.data.survey.vocabulary import ROLES, role_of
from qlsearch.errors import InputError, suggest
from qlsearch.runtime.names import feature_key


@dataclass(frozen=True)
class ColumnOption:
    role: str
    name: str

    def select(self, data: list[Column], sides: list[Column]) -> list[Column]:
        """Numbers count the columns of the side files, if there are any, except for signals."""
        numbered = sides if sides and self.role != "signal" else data
        whole = _select(self.name, data + sides, numbered)
        return whole or [column for name in self.name.split(",") for column in _select(name, data + sides, numbered)]


def parse_role(typed: str, option: str) -> str:
    role = typed.strip().lower()
    known = role if role in ROLES else role_of(role)
    if known is None:
        raise InputError(f"{option} has the unknown role {typed!r}. {suggest(role, ROLES)}")
    return known


def parse_column_option(text: str) -> ColumnOption:
    role, _, name = text.partition("=")
    if not name.strip():
        raise InputError(f"--column {text!r} names no column. Expected ROLE=NAME, such as x=east or label=8.")
    return ColumnOption(parse_role(role, f"--column {text!r}"), name)


def _select(name: str, columns: list[Column], numbered: list[Column]) -> list[Column]:
    key = feature_key(name)
    keys = [(column, feature_key(column.name)) for column in columns if column.name]
    if exact := [column for column, other in keys if other == key]:
        return exact
    if span := re.fullmatch(r"(\d+)(?:-(\d+))?", key):
        return [column for column in numbered if int(span[1]) <= column.number <= int(span[2] or span[1])]
    return [column for column, other in keys if fnmatchcase(other, key)]
