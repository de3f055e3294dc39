"""Searching a preset with some of its choices changed, and comparing the trials of such searches."""

import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import qlsearch
from benchmarks.timing import Pass, invoking
from qlsearch.devices.host import Host
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.runtime.points import controls
from qlsearch.runtime.runner import Runner
from qlsearch.search.assessing import Assessor
from qlsearch.search.blueprint import Network, Params
from qlsearch.search.measuring import linked
from qlsearch.search.planning import Planner
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial, file_thresholds
from qlsearch.search.worker.client import Worker
from qlsearch.space.files import space_path
from qlsearch.verbs.opening import open_study

_PASS_MS = 300  # slow files are timed on a sample of the inputs


def _changed(section: Any, changes: Any) -> Any:
    if not isinstance(section, dict):
        return changes
    return section | {key: _changed(section.get(key), value) for key, value in changes.items()}


def searched(preset: str, changes: Mapping[str, Any], storage: Path, **options: Any) -> Study:
    """A second call finds the study finished, so a benchmark can be trained first and timed later."""
    with tempfile.TemporaryDirectory() as folder:
        space = Path(folder, f"{preset}.yaml")
        space.write_text(yaml.safe_dump(_changed(yaml.safe_load(space_path(preset).read_text()), changes)))
        return open_study(qlsearch.optimize(space=space, storage=storage, **options).study, storage, None)


def built(params: Params, study: Study, worker: Worker, seed: int | None = None, deadline: float = math.inf) -> Network:
    """The network with exactly these parameters, on the study's data."""
    blueprint, seed = Planner(study.setting).plan(params), study.problem.seed if seed is None else seed
    arguments = (study.store, study.problem.data, blueprint, params["precision"], seed, True)
    return worker.call("build", *arguments, deadline=deadline).model_copy(update={"params": params})


def assessor_of(study: Study) -> Assessor:
    return study.assessor(Host(DeviceOptions()))


def running(trial: Trial, study: Study, rows: slice) -> Pass:
    """The trial's linked file over those rows of the study's data."""
    runner = Runner(linked(study.setting, trial.network, trial.policy.method))
    thresholds = file_thresholds(trial.network, trial.policy)
    runner.feed(controls({"contexts": "context" in runner.inputs}, thresholds))
    inputs = study.setting.dataset.inputs[rows]
    sample = np.random.default_rng(0).permutation(len(inputs))[: max(100, int(_PASS_MS / trial.latency_ms))]
    return invoking(runner, inputs[np.sort(sample)])


def shown_error(error: float, study: Study) -> str:
    return f"{error:.2f} m" if study.problem.data.task.name == "localization" else f"{error:.2%}"
