"""How many coordinate units make a metre."""

import math

from qlsearch.data.survey.names import listed, value_name
from qlsearch.data.survey.reading import Reading
from qlsearch.data.survey.vocabulary import PIXELS, UNITS_PER_METRE
from qlsearch.errors import InputError, suggest


def find_scales(
    given: tuple[str, ...], units: set[str | None], buildings: list[str], like: Reading | None
) -> tuple[float | None, dict[str, float]]:
    """The scale of all buildings, and those of single ones. `units` are those that the files' headers give."""
    own = dict(map(_parse, given))
    common = own.pop(None, None)
    scales = {building: scale for building, scale in own.items() if building is not None}
    stated = {UNITS_PER_METRE.get(unit or "") for unit in units}
    if len({scale or 1.0 for scale in stated}) > 1:
        names = listed(sorted(unit or "none" for unit in units))
        raise InputError(f"The files give their coordinates in different units ({names}). Convert them to one.")
    common = common or next((scale for scale in stated if scale), None)
    if like:
        return (common, scales) if common else (like.scale, like.building_scales | scales)
    if units.intersection(PIXELS) and not given:
        raise InputError("The coordinates are in pixels. Say how many make a metre, as in --scale 14.2.")
    for building in scales.keys() - set(buildings):
        fix = suggest(building, buildings) if buildings else "Give buildings with --column or --name-pattern."
        raise InputError(f"--scale names the building {building!r}, which the data doesn't have. {fix}")
    if scales and not common and (unscaled := [building for building in buildings if building not in scales]):
        raise InputError(f"--scale leaves out {listed(unscaled)}. Add --scale {unscaled[0]}=NUMBER, or 1 for metres.")
    return common, dict(sorted(scales.items()))


def _parse(text: str) -> tuple[str | None, float]:
    building, separator, number = text.rpartition("=")
    try:
        scale = float(number)
    except ValueError:
        scale = math.nan
    if not 0 < scale < math.inf:
        raise InputError(f"--scale {text!r} is not a positive number. Expected units per metre: 14.2 or north=14.2.")
    return value_name(building) if separator else None, scale
