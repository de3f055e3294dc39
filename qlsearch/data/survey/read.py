"""From a user's survey files to samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from qlsearch.data.samples import NOT_HEARD, Samples
from qlsearch.data.survey.options import SurveyOptions

_ROLES = {
    "x": "x", "longitude": "x", "y": "y", "latitude": "y", "floor": "floor", "building": "building",
    "buildingid": "building", "label": "label", "phone": "phone", "phoneid": "phone", "time": "time", "timestamp": "time",
}  # fmt: skip


def is_survey(source: str) -> bool:
    return source.lower().endswith((".csv", ".csv.gz"))


def read_survey(sources: Sequence[str], options: SurveyOptions, *, like: dict[str, Any] | None = None) -> Samples:
    table = pd.concat([pd.read_csv(source) for source in sources], ignore_index=True)
    roles = {_ROLES[name.lower()]: table[name] for name in table if name.lower() in _ROLES}
    rest = table.drop(columns=[column.name for column in roles.values()]).select_dtypes("number")
    found = sorted(name for name in rest if (rest[name] < 0).any() or (rest[name] == 100).all())
    features = list(like["features"] if like else options.features or found)
    inputs = rest.reindex(columns=features).to_numpy(np.float32, copy=True)
    inputs[~(inputs > NOT_HEARD) | (inputs == (100 if options.missing is None else options.missing))] = NOT_HEARD
    texts = {role: column.to_numpy().astype(str) for role, column in roles.items()}
    return Samples(
        inputs=np.ascontiguousarray(inputs),
        features=tuple(features),
        labels=texts.get("label"),
        positions=np.column_stack([roles["x"], roles["y"]]).astype(float) if "x" in roles else None,
        buildings=texts.get("building"),
        floors=texts.get("floor"),
        phones=texts.get("phone"),
        times=roles["time"].to_numpy(float) if "time" in roles else None,
        reading={"kind": "survey", "features": features, "projection": None},
        notes=(f"{len(inputs):,} scans, {len(features):,} signal columns",),
    )
