"""Each way to change a trained network, through the whole pipeline and together with an exit."""

import numpy as np
import pytest

from qlsearch.search.planning import Planner
from qlsearch.search.scoring import Scorer
from qlsearch.search.worker.client import Worker


@pytest.fixture(scope="module")
def build(images):
    study = images.study()
    base = max(study.trials(), key=lambda trial: trial.flops).network.params

    def built(precision="int8", **changes):
        blueprint = Planner(study.setting).plan(base | changes)
        network = worker.call("build", study.store, study.problem.data, blueprint, precision, 0, True)
        scorer = Scorer(study.setting)
        return network, [scorer.errors(level, "rank").mean() for level in scorer.calibration(network).levels]

    with Worker() as worker:
        yield built


def flops(network):
    return sum(stage.flops for stage in network.stages.values())


@pytest.mark.parametrize(
    "changes",
    [
        {"technique": "quantization_aware"},
        {"technique": "sparsity 0.5"},
        {"technique": "clusters 16"},
        {"head_training": "joint"},
        {"precision": "float16"},
        {"precision": "dynamic"},
    ],
    ids=str,
)
def test_it_changes_the_stages_and_keeps_the_accuracy(build, changes):
    (plain, plain_errors), (changed, errors) = build(), build(**changes)
    assert not plain.stages.keys() & changed.stages.keys()
    assert flops(changed) == flops(plain)
    assert np.all(np.array(errors) < np.array(plain_errors) + 0.08)


def test_pruning_removes_work(build):
    (plain, plain_errors), (pruned, errors) = build(), build(keep=0.5)
    assert flops(pruned) < 0.4 * flops(plain)
    assert errors[-1] < plain_errors[-1] + 0.08
