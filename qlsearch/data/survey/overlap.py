"""Catches files from different buildings whose coordinates or labels would be taken for the same places."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.file_names import stem
from qlsearch.data.survey.part import Part
from qlsearch.errors import InputError

_SAME_PLACE_COSINE = 0.5  # of mean signals; phones in one place agree far better, and other buildings far worse


def refuse_overlap(parts: list[Part], inputs: np.ndarray, facts: pd.DataFrame) -> None:
    """`facts` has a row for each row of `inputs`, with the index of its file in `part`."""
    if "building" in facts or facts["part"].nunique() < 2:
        return
    files = facts.groupby("part")
    rows_of = files.indices
    means = np.array([inputs[rows[0] : rows[-1] + 1].mean(axis=0) for rows in rows_of.values()]) - NOT_HEARD
    lengths = np.linalg.norm(means, axis=1)
    clashes = means @ means.T < _SAME_PLACE_COSINE * np.outer(lengths, lengths)
    if "x" in facts:
        for axis in ("x", "y"):
            low, high = files[axis].min().to_numpy(), files[axis].max().to_numpy()
            clashes &= (low[:, None] <= high) & (low <= high[:, None])
    for role in ("floor",) if "x" in facts else ("floor", "label"):
        if role in facts:
            holds = pd.crosstab(facts["part"], facts[role]).to_numpy(np.float32)
            clashes &= holds @ holds.T > 0
    if clashes.any():
        kept = [parts[index] for index in facts["part"].unique()]
        first, second = (kept[index].file.name for index in np.argwhere(clashes)[0])
        pattern = _guess_pattern([PurePath(stem(part.file)).name for part in kept], clashes)
        raise InputError(
            f"{first} and {second} cover the same {'coordinates' if 'x' in facts else 'labels'} but hear different"
            f" APs, so they seem to be different buildings or floors. Say where the file names give that, as in"
            f" --name-pattern '{pattern}'. If they are one place, pass --name-pattern '*'."
        )


def _guess_pattern(names: list[str], clashes: np.ndarray) -> str:
    """The building is the piece of the names that differs between all clashing files."""
    pieces = [re.split(r"([-_ ])", name) for name in names]
    if len({tuple(each[1::2]) for each in pieces}) == 1:
        for index in range(0, len(pieces[0]), 2):
            values = np.array([each[index] for each in pieces])
            if (values[:, None] != values)[clashes].all():
                other = "{phone}" if len(pieces[0]) == 3 else "*"
                pattern = [piece if position % 2 else other for position, piece in enumerate(pieces[0])]
                pattern[index] = "{building}"
                return "".join(pattern)
    return "{building}"
