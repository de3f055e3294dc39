"""Gathers the facts of all files, and decides which scans can be learned from."""

import numpy as np
import pandas as pd

from qlsearch.data.survey.degrees import without_failed_fixes
from qlsearch.data.survey.floors import find_levels, floors_at
from qlsearch.data.survey.names import counted, listed
from qlsearch.data.survey.part import Part
from qlsearch.data.survey.reading import Reading
from qlsearch.errors import InputError


def gather_facts(parts: list[Part], like: Reading | None) -> tuple[pd.DataFrame, dict[str, float]]:
    """A row for each scan, with the index of its file in `part`; and the heights of floors, if those gave them."""
    facts = pd.concat([part.facts.assign(part=index) for index, part in enumerate(parts)], ignore_index=True)
    if "x" in facts and "y" in facts:
        coordinates = facts[["x", "y"]].to_numpy(float)
        if any(part.is_geographic for part in parts):
            coordinates = without_failed_fixes(coordinates)
        facts[["x", "y"]] = np.where(np.isnan(coordinates).any(axis=1, keepdims=True), np.nan, coordinates)
    if "x" not in facts or "y" not in facts or facts["x"].isna().all() or (like and not like.has_coordinates):
        facts = facts.drop(columns=["x", "y"], errors="ignore")
    levels = like.floor_heights if like else {}
    if "height" in facts and (levels or not (like or "floor" in facts)):
        heights = facts["height"].to_numpy(float)
        levels = levels or find_levels(heights)
        facts["floor"] = floors_at(heights, levels)
    if "time" in facts:
        facts["time"] = facts["time"].ffill().bfill()
    return facts, levels


def rows_with_truth(parts: list[Part], facts: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """A mask of the scans to keep, and notes on the others."""
    if "x" not in facts and "label" not in facts:
        unused = f" Unused columns: {listed(parts[0].ignored)}." if parts[0].ignored else ""
        raise InputError(
            f"{parts[0].file.name} has neither coordinates nor labels.{unused} Name them with --column x=NAME --column"
            " y=NAME or --column label=NAME (a number, without a header), give a file of them with --positions, or"
            " take them from file names with --name-pattern '{label}'."
        )
    keep, notes = np.ones(len(facts), bool), []
    for role in ("x" if "x" in facts else "label", "building", "floor"):
        if role not in facts:
            continue
        what = "coordinates" if role == "x" else f"a {role}"
        known = facts[role].notna()
        if (lacking := ~known.groupby(facts["part"]).any()).any():
            having, without = parts[facts["part"][known].iloc[0]], parts[lacking.index[lacking][0]]
            raise InputError(
                f"{without.file.name} has no {role} but {having.file.name} has. Add it, name its"
                " column with --column, or leave the file out."
            )
        if dropped := int((keep & ~known).sum()):
            notes.append(f"Dropped {counted(dropped, 'scan')} without {what}")
        keep &= known.to_numpy()
    if not keep.any():
        raise InputError(f"No scan has all its truth. {'. '.join(notes)}. Fill in the empty cells.")
    return keep, notes
