"""What each technique adds alone to a user's model in int8, at equal accuracy. All errors are calibration errors.

python -m benchmarks techniques STORAGE [--study NAME]     after `keras_model`, whose study and tolerance it uses
"""

import argparse
import dataclasses
import zlib
from pathlib import Path

import numpy as np

from benchmarks.timing import side_by_side
from benchmarks.variations import assessor_of, built, running
from qlsearch.search.assessing import Assessor
from qlsearch.search.blueprint import Network, Params
from qlsearch.search.choices import Chooser, choose_additions, choose_backbone
from qlsearch.search.combining import fastest_mix, with_scouts
from qlsearch.search.measuring import linked
from qlsearch.search.standing import Standing
from qlsearch.search.study import Study
from qlsearch.search.trial import Trial
from qlsearch.search.worker.client import Worker
from qlsearch.verbs.opening import open_study

TWO_EXITS = {"heads": 2, "head1.placement": 0.15, "head2.placement": 0.5}
STUDENT = {"backbone": "cnn", "round": 1}


def networks(study: Study, assessor: Assessor, worker: Worker) -> dict[str, Network | None]:
    def varied(changes: Params, precision: str = "int8") -> Network:
        chooser = Chooser(None, {"backbone": "model"} | changes)
        choose_backbone(chooser, study.problem)
        choose_additions(chooser, study.problem)
        return built(chooser.params | {"precision": precision}, study, worker)

    whole, exits, student, undistilled = (
        varied({}),
        varied(TWO_EXITS),
        varied(STUDENT),
        varied(STUDENT | {"distilled": False}),
    )
    return {
        "int8": whole,
        **{precision: varied({}, precision) for precision in ("float32", "float16", "dynamic")},
        "quantization-aware": varied({"technique": "quantization_aware"}),
        "magnitude pruning, 50%": varied({"technique": "sparsity 0.5"}),
        "16 clusters": varied({"technique": "clusters 16"}),
        "75% of the channels": varied({"model.keep": 0.75, "round": 1}),
        "50% of the channels": varied({"model.keep": 0.5, "round": 1}),
        "two exits, frozen": exits,
        "two exits, joint": varied(TWO_EXITS | {"head_training": "joint"}),
        "two exits, precision per stage": fastest_mix([exits, varied(TWO_EXITS, "float32")], assessor),
        "student": student,
        "student, not distilled": undistilled,
        "that student as a scout": with_scouts(whole, (student,)),
        "scout, not distilled": with_scouts(whole, (undistilled,)),
    }


def main(storage: Path, study: str | None) -> None:
    opened = open_study(study, storage, None)
    judge, setting, reference = opened.judge, opened.setting, opened.standing().reference
    assessor = assessor_of(opened)
    with Worker() as worker:
        made = networks(opened, assessor, worker)

    def best(network: Network) -> Trial:
        trials = assessor.trials(network, Standing([reference], judge), always=True)
        enough = [trial for trial in trials if judge.is_tolerable(trial.calibration_error, reference)]
        return min(enough, key=lambda t: t.latency_ms) if enough else min(trials, key=lambda t: t.calibration_error)

    trials = {name: best(network) for name, network in made.items() if network}
    exits = opened.problem.space.exits.model_copy(update={"temperature": False})
    problem = opened.problem.model_copy(update={"space": opened.problem.space.model_copy(update={"exits": exits})})
    judge.scorer.setting = dataclasses.replace(setting, problem=problem)
    trials["scout, no temperature"] = best(made["that student as a scout"])

    times = side_by_side({name: running(t, opened, setting.data.rank) for name, t in trials.items()})
    print(f"The model has {reference.calibration_error:.2%}; the tolerance is {judge.preferences.max_drop:.2%}.")
    for name in made | trials:
        if trial := trials.get(name):
            kept = "" if judge.is_tolerable(trial.calibration_error, reference) else "beyond the tolerance"
            gain = np.median(times["int8"] / times[name])
            zipped = len(zlib.compress(linked(setting, trial.network, trial.policy.method))) / 1000
            print(f"{name:32}{trial.calibration_error:7.2%}{gain:7.2f}x{zipped:7.0f} KB zipped  {kept}")
        else:
            print(f"{name:32}one precision is fastest in every stage")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("storage", type=Path)
    parser.add_argument("--study")
