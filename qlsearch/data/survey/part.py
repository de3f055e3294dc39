"""What one file adds to a survey."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qlsearch.data.survey.column_options import ColumnOption
from qlsearch.data.survey.facts import read_facts
from qlsearch.data.survey.file_names import facts_by_pattern, facts_unasked
from qlsearch.data.survey.files import File
from qlsearch.data.survey.formats import read_table
from qlsearch.data.survey.names import floor_name, listed
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.roles import Roles, assign_roles
from qlsearch.data.survey.scans import Heard, read_log, read_wide
from qlsearch.data.survey.side_files import align
from qlsearch.data.survey.signal_columns import looks_like_signal
from qlsearch.data.survey.table import Table
from qlsearch.data.survey.vocabulary import unit_of
from qlsearch.errors import InputError


@dataclass(frozen=True)
class Part:
    file: File
    heard: list[Heard]
    facts: pd.DataFrame  # a row for each scan, and a column for each role that the file fills
    marks: list[float]  # the values that stood for "not heard"
    origins: dict[str, str]  # where each role came from, in words
    ignored: list[str]
    doubtful: list[str]  # ignored, although their values could be signals
    unit: str | None  # of the coordinates, if the header gives it
    is_geographic: bool  # the coordinates are named longitude and latitude
    has_header: bool
    named_roles: dict[str, str]
    numbered_roles: tuple[str, ...]
    used_options: set[ColumnOption]

    def __len__(self) -> int:
        return len(self.facts)


def read_part(
    file: File, side_files: list[File], columns: list[ColumnOption], options: SurveyOptions, like: Reading | None
) -> Part:
    table, sides = align(read_table(file), [read_table(side) for side in side_files])
    table.refuse_totals()
    roles = assign_roles(table.columns, sides, columns, like)
    rows = np.flatnonzero(~Table(table.file, roles.columns).empty_rows())
    if not len(rows) and not like:
        raise InputError(f"{file.name} has only empty rows. Expected a table of scans; check the export.")
    bssid, rssi = roles.one("bssid"), roles.one("rssi")
    if bssid and rssi and len(rows):
        heard, marks, rows = read_log(roles, bssid, rssi, rows, options, like)
    else:
        heard, marks, rows = read_wide(table, roles, rows, options, like)
    facts = read_facts(roles, rows)
    origins = {role: listed([column.title for column in roles.every(role)]) for role in set(roles.of.values())}
    if roles.scan_keys:
        origins["scan"] = " and ".join(column.title for column in roles.scan_keys)
    unused = [column for column in roles.columns if roles.of.get(column, "ignore") == "ignore"]
    pattern = options.name_pattern
    for role, name in (facts_by_pattern(file, pattern) if pattern else facts_unasked(file, like)).items():
        if pattern or role not in facts:
            facts[role] = float(name) if role in ("x", "y") else floor_name(name) if role == "floor" else name
            origins[role] = "the file name"
    axes = roles.axes()
    return Part(
        file=file,
        heard=heard,
        facts=facts,
        marks=marks,
        origins=origins,
        ignored=[column.title for column in unused if column not in roles.scan_keys],
        doubtful=[column.title for column in roles.free() if not rssi and looks_like_signal(column, options.missing)],
        unit=unit_of(axes[0].name or "") if axes else None,
        is_geographic=bool(roles.one("longitude")),
        has_header=table.has_header or bool(rssi),
        named_roles={
            each.name.casefold(): role for each, role in roles.given.items() if each.name and role != "signal"
        },
        numbered_roles=_numbered_roles(roles),
        used_options={option for option in columns if option.select(table.columns, sides)},
    )


def _numbered_roles(roles: Roles) -> tuple[str, ...]:
    if all(column.name is not None for column in roles.columns):
        return ()
    return tuple("" if column.name is not None else roles.of.get(column, "ignore") for column in roles.columns)
