"""Joins files of coordinates, phones or times to the signals, row for row."""

from dataclasses import replace

from qlsearch.data.survey.files import File
from qlsearch.data.survey.names import counted
from qlsearch.data.survey.table import Column, Table
from qlsearch.errors import InputError


def pair_files(data: list[File], sides: list[File]) -> list[list[File]]:
    """The side files of each data file."""
    if len(data) == 1 or not sides:
        return [sides] * len(data)
    if len(sides) != len(data):
        raise InputError(
            f"Got {counted(len(data), 'data file')} and {counted(len(sides), 'file')} of positions. Give one"
            " --positions file for each data file, in the same order."
        )
    return [[side] for side in sides]


def align(table: Table, sides: list[Table]) -> tuple[Table, list[Column]]:
    """The data, and the columns of its side files numbered from left to right, all of one length."""
    if any(len(side) != len(table) for side in sides):
        table, *sides = (each.without_empty_rows() for each in (table, *sides))
    for side in sides:
        if len(side) != len(table):
            raise InputError(
                f"{table.file} has {counted(len(table), 'row')} but {side.file} has {len(side):,}. Files given with"
                " --positions need one row for each row of the data, in the same order."
            )
    columns = [column for side in sides for column in side.columns]
    return table, [replace(column, number=number) for number, column in enumerate(columns, 1)]
