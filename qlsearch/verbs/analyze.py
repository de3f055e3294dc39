"""QuickLoc's analyses of a study, as plain data."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import Device, DeviceOptions
from qlsearch.errors import InputError
from qlsearch.policy.policy import Policy
from qlsearch.reporting.analyses import default_trial, depths, exit_combinations, sensitivity, trials_by_depth
from qlsearch.reporting.baselines import classical_baselines
from qlsearch.reporting.variants import AbsentDevice, Variants
from qlsearch.search.measuring import Meter
from qlsearch.search.neighbours import Baseline, scored, sorensen_baseline
from qlsearch.search.study import DEFAULT_STORAGE, Study
from qlsearch.search.wording import describe_network
from qlsearch.verbs.opening import Place, chosen_trial, open_study, standing_with_front


def analyze(
    study: str | None = None,
    *,
    trial: int | None = None,
    device: str | None = None,
    threads: int = 1,
    accelerator: str = "cpu",
    storage: Place = DEFAULT_STORAGE,
    artifacts: Place | None = None,
) -> dict[str, Any]:
    """What depth, thresholds and each exit do for a trial: the recommended one, or the best that has exits.

    Without `device` the latencies are those of the study's own. Where that is not this machine, it is not contacted,
    and whatever was never timed there is `estimated`.
    """
    options = DeviceOptions(threads=threads, accelerator=accelerator)
    if device is None and options != DeviceOptions():
        raise InputError("--threads and --accelerator describe a device, so give --device too.")
    return _analysis(open_study(study, storage, artifacts), trial, device, options)


def _analysis(study: Study, number: int | None, spec: str | None, options: DeviceOptions) -> dict[str, Any]:
    trial = default_trial(standing_with_front(study)) if number is None else chosen_trial(study, number)
    data = study.problem.data
    with closing(_own_device(study) if spec is None else connect(spec, options)) as device:
        meter = Meter(study.setting, study.database, device)
        variants = Variants(trial, study.judge.scorer, meter)
        classical = classical_baselines(study.store, data)
        baselines = [*classical.baselines, *_compared(study, variants)] if data.is_survey else []
        return {
            "study": study.name,
            "task": data.task.name,
            "simulated": data.simulated,
            "device": device.name,
            "trial": trial.number,
            "network": describe_network(trial.params),
            "exits": trial.exits,
            "method": trial.policy.method if trial.exits else None,
            "depth": depths(variants),
            "trials_by_depth": list(trials_by_depth(study.standing(), meter)),
            "sensitivity": sensitivity(variants),
            "combinations": exit_combinations(variants, study.judge),
            "baselines": [baseline.model_dump() for baseline in baselines],
            "notes": list(classical.notes),
        }


def _own_device(study: Study) -> Device:
    host = connect("host", DeviceOptions())
    return host if host.identity == study.problem.device else AbsentDevice(study.problem)


def _compared(study: Study, variants: Variants) -> Iterator[Baseline]:
    trial, scorer = variants.trial, variants.scorer
    yield from filter(None, [sorensen_baseline(study.store, scorer.data)])
    answers = (
        {f"trial {trial.number} without exits": scorer.tested(variants.network(), Policy())} if trial.exits else {}
    )
    answers[f"trial {trial.number}"] = scorer.tested(trial.network, trial.policy)
    yield from (scored(name, each, study.setting.dataset) for name, each in answers.items())
