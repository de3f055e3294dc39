"""Lays the readings of all files out as one matrix."""

from collections import Counter

import numpy as np

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.limits import check_limit
from qlsearch.data.survey.names import listed, natural_order
from qlsearch.data.survey.part import Part
from qlsearch.errors import InputError
from qlsearch.runtime.names import feature_key


def find_features(parts: list[Part]) -> tuple[str, ...]:
    unnamed = [part for part in parts if not part.has_header]
    for part in parts if unnamed else ():
        if part.has_header or len(part.heard) != len(unnamed[0].heard):
            raise InputError(
                f"{unnamed[0].file.name} has no header, so its APs can't be matched with those of {part.file.name}."
                " Give all files a header, or all the same signal columns."
            )
    names = sorted({heard.name for part in parts for heard in part.heard}, reverse=True)
    return tuple(sorted({name.casefold(): name for name in names}.values(), key=natural_order))


def build_inputs(parts: list[Part], features: tuple[str, ...], keep: np.ndarray) -> np.ndarray:
    """The scans that `keep` marks. Of an AP's several readings in one scan, the strongest counts."""
    column_of = {feature_key(name): column for column, name in enumerate(features)}
    if len(column_of) < len(features):
        [(repeated, _)] = Counter(map(feature_key, features)).most_common(1)
        raise InputError(f"--features lists {repeated!r} twice. List each AP once.")
    check_limit("access points", len(features), "The survey")
    check_limit("cells", len(keep) * len(features), "The survey")
    inputs = np.full((int(keep.sum()), len(features)), NOT_HEARD, np.float32)
    row_of = np.cumsum(keep) - 1
    start, matched = 0, False
    for part in parts:
        for heard in part.heard:
            if (column := column_of.get(heard.name.casefold())) is not None:
                scans = start + heard.scans
                kept = keep[scans]
                np.maximum.at(inputs[:, column], row_of[scans[kept]], heard.dbm[kept])
                matched = True
        start += len(part)
    if not matched:
        found = listed([heard.name for heard in parts[0].heard], 3) or "no AP"
        raise InputError(
            f"None of the data's APs is a known one: {parts[0].file.name} has {found}, and expected were"
            f" {listed(features, 3) or 'some'}. Check that it is from the same site and names its APs the same way."
        )
    return inputs
