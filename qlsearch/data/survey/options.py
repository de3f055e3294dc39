"""What a user may say about a survey when its meaning is not plain."""

from typing import Literal

from qlsearch.values import Frozen


class SurveyOptions(Frozen):
    positions: tuple[str, ...] = ()  # files of coordinates or other facts, row for row with the data files
    columns: tuple[str, ...] = ()  # ROLE=NAME, where NAME may be a column's number, from 1
    missing: float | None = None  # the value that stands for "not heard"
    name_pattern: str | None = None  # roles held in file names, such as "{phone}_{building}"
    scale: tuple[str, ...] = ()  # coordinate units per metre: NUMBER or BUILDING=NUMBER
    units: Literal["metres", "degrees"] | None = None
    features: tuple[str, ...] | None = None  # a fixed order of APs
