"""Made-up inputs with the file's outputs, for an app's own tests."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from qlsearch.bundle.manifest import Manifest
from qlsearch.bundle.tree import Path as TreePath
from qlsearch.data.dataset import DataSummary
from qlsearch.data.samples import NOT_HEARD
from qlsearch.runtime.points import INFER_CONTEXT, controls, forcing
from qlsearch.runtime.runner import Runner

_CANDIDATES, _KEPT = 48, 3


def write_golden(folder: Path, model: bytes, manifest: Manifest, data: DataSummary, paths: list[TreePath]) -> None:
    """Each path is forced once, so that no case sits on a threshold, where another CPU's rounding could tip it."""
    runner, described = Runner(model), manifest.model_dump()

    def outputs(rows: np.ndarray, thresholds: tuple[float, ...], context: int) -> dict[str, np.ndarray]:
        return runner.run_rows(rows, controls(described, thresholds, context))

    candidates = _made_up(data)
    cases = []
    for path in paths:
        thresholds, _ = forcing(asdict(path), manifest.thresholds)
        context = INFER_CONTEXT if path.context is None else path.context
        surest = np.argsort(-outputs(candidates, thresholds, context)["probabilities"].max(axis=1), kind="stable")
        cases += [(candidates[row], thresholds, context) for row in surest[: _KEPT if len(paths) == 1 else 1]]
    if data.is_survey:
        cases.append((np.full(data.input_shape, NOT_HEARD, np.float32), *cases[-1][1:]))
    folder.mkdir()
    listed = []
    for number, (values, thresholds, context) in enumerate(cases):
        values.astype("<f4").tofile(folder / f"input_{number}.bin")
        found = {name: each.ravel().tolist() for name, each in outputs(values[None], thresholds, context).items()}
        listed.append({"input": f"input_{number}.bin", "thresholds": thresholds, "context": context, "outputs": found})
    (folder / "cases.json").write_text(json.dumps(listed), "utf-8")


def _made_up(data: DataSummary) -> np.ndarray:
    random, shape = np.random.default_rng(0), (_CANDIDATES, *data.input_shape)
    if data.is_survey:
        heard = random.random(shape).argsort(axis=1) < 4
        return np.where(heard, random.integers(-85, -45, shape), NOT_HEARD).astype(np.float32)
    waves = np.sin(
        np.cumsum(random.normal(0, 0.4, shape), axis=1) + random.uniform(0, 6, (_CANDIDATES,) + (1,) * (len(shape) - 1))
    )
    return np.asarray(
        waves * np.minimum(data.input_deviations, np.abs(data.input_means) + 1e-3) + data.input_means, np.float32
    )
