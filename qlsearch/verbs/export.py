"""Writing a trial as a bundle."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qlsearch.apps.write import write_helper
from qlsearch.bundle.folder import files_in, new_bundle
from qlsearch.bundle.golden import write_golden
from qlsearch.bundle.link import readout_model
from qlsearch.bundle.manifest import MANIFEST, MODEL, Manifest, write_manifest
from qlsearch.bundle.readme import readme
from qlsearch.bundle.tree import paths_of
from qlsearch.data.samples import NOT_HEARD
from qlsearch.devices.kit import write_kit
from qlsearch.search.exporting import check_file, manifest_of
from qlsearch.search.measuring import feeds_for, linked, open_paths
from qlsearch.search.problem import Setting
from qlsearch.search.study import DEFAULT_STORAGE, Study
from qlsearch.search.trial import Trial
from qlsearch.values import as_texts
from qlsearch.verbs.front import row_of
from qlsearch.verbs.opening import Place, chosen_trial, open_study, standing_with_front
from qlsearch.verbs.summary import on_data

_MOST_SAMPLES = 200


def export(
    out: Place,
    *,
    study: str | None = None,
    trial: int | None = None,
    target: str | Sequence[str] | None = None,
    stages: bool = False,
    include_samples: bool = False,
    timing_kit: bool = False,
    storage: Place = DEFAULT_STORAGE,
    artifacts: Place | None = None,
) -> Path:
    """Writes the recommended trial, or `trial`, to the folder `out`. With `timing_kit`, the front's files to time."""
    opened = open_study(study, storage, artifacts)
    if timing_kit:
        _write_kit(Path(out), opened, trial)
        return Path(out)
    chosen, standing, setting = chosen_trial(opened, trial), opened.standing(), opened.setting
    with new_bundle(Path(out)) as folder:
        (folder / MODEL).write_bytes(linked(setting, chosen.network, chosen.policy.method))
        model = (folder / MODEL).read_bytes()
        figures = row_of(chosen, standing) | {"study": opened.name, "simulated": setting.data.simulated}
        manifest = manifest_of(chosen, standing, figures)
        check_file(model, manifest, chosen, standing)
        write_golden(folder / "golden", model, manifest, setting.data, paths_of(chosen.network.tree))
        if include_samples:
            _write_samples(folder, setting)
        sections = [write_helper(each, folder, manifest) for each in dict.fromkeys(as_texts(target))]  # type: ignore[arg-type]
        (folder / "README.md").write_text(readme(manifest, list(on_data(setting.data)), sections), "utf-8")
        listed = _write_stages(folder, chosen, setting, manifest) if stages else ()
        write_manifest(folder, manifest.model_copy(update={"stages": listed, "files": (MANIFEST, *files_in(folder))}))
    return Path(out)


def _write_kit(out: Path, study: Study, number: int | None) -> None:
    trials = standing_with_front(study).portable if number is None else [chosen_trial(study, number)]
    jobs = (
        (
            linked(study.setting, trial.network, trial.policy.method),
            feeds_for(study.setting, trial.network, list(open_paths(trial.network, trial.policy).values())),
        )
        for trial in trials
    )
    write_kit(out, jobs)


def _write_stages(folder: Path, trial: Trial, setting: Setting, manifest: Manifest) -> tuple[dict[str, Any], ...]:
    (folder / "stages").mkdir()
    names: dict[bytes, str] = {}

    def written(model: bytes) -> str:
        name = names.setdefault(model, f"stages/{len(names)}.tflite")
        (folder / name).write_bytes(model)
        return name

    return tuple(
        {
            "router": [written(setting.store.stage(key)) for key in path.router],
            "files": [written(setting.store.stage(key)) for key in path.answer.stages],
            "readout": written(readout_model(path.answer, manifest.targets, with_probabilities=True)),
        }
        for path in paths_of(trial.network.final_tree)
    )


def _write_samples(folder: Path, setting: Setting) -> None:
    data = setting.data
    rows = slice(data.test.start, data.test.stop, data.part_sizes[3] // _MOST_SAMPLES + 1)
    inputs, truth = setting.dataset.inputs[rows], setting.dataset.truth[rows]
    if data.features is None:
        np.savez_compressed(folder / "samples.npz", x=inputs, y=truth.labels)
        return
    samples = [
        {
            "scan": {data.features[ap]: float(scan[ap]) for ap in np.flatnonzero(scan > NOT_HEARD)},
            "position": position.tolist() if data.targets.origin else None,
            "label": data.targets.classes[label] if label >= 0 else None,
        }
        for scan, position, label in zip(inputs, truth.positions, truth.labels, strict=True)
    ]
    (folder / "samples.json").write_text(json.dumps(samples), "utf-8")
