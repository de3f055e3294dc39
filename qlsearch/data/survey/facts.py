"""Reads where, when and with what each scan was taken."""

import numpy as np
import pandas as pd

from qlsearch.data.survey.names import floor_name, value_name
from qlsearch.data.survey.roles import Roles
from qlsearch.data.survey.table import check_names
from qlsearch.data.survey.times import read_times
from qlsearch.data.survey.vocabulary import UNITS_PER_METRE, bare_name, unit_of


def read_facts(roles: Roles, rows: np.ndarray) -> pd.DataFrame:
    facts = {}
    if axes := roles.axes():
        facts["x"], facts["y"] = (axis.numbers() for axis in axes)
    for role in ("building", "floor", "label", "phone"):
        if column := roles.one(role):
            check_names(column)
            facts[role] = np.asarray(column.names(floor_name if role == "floor" else value_name), dtype=object)
    if column := roles.one("height"):
        facts["height"] = column.numbers() / UNITS_PER_METRE.get(unit_of(column.name or "") or "m", 1.0)
    if column := roles.one("time"):
        date = next((other for other in roles.free() if bare_name(other.name or "") == "date"), None)
        facts["time"] = read_times(column, date)
        roles.of |= {date: "time"} if date else {}
    frame = pd.DataFrame({role: values[rows] for role, values in facts.items()}, index=range(len(rows)))
    return frame.dropna(axis="columns", how="all")
