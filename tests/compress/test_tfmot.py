import itertools
import os

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from qlsearch.compress.tfmot import fine_tune
from qlsearch.convert.stage import convert_stage
from qlsearch.graph.graph import INPUT
from qlsearch.graph.techniques import Clustering, MagnitudePruning, QuantizationAware
from qlsearch.networks.model import build_model
from qlsearch.values import digest
from tests.graph.networks import Net, random_weights

LABELS = np.arange(48) % 3
SCANS = (np.random.default_rng(0).uniform(-100, -80, (48, 6)) + 50 * np.eye(6)[2 * LABELS]).astype(np.float32)
BATCH = SCANS, np.eye(3, dtype=np.float32)[LABELS]


@pytest.fixture(scope="module")
def graph():
    net = Net((6,)).then("scale", "Rescaling", scale=0.01, offset=1).then("heard", "ReLU")
    net.then("square", "Multiply", "heard", "heard").then("unit", "UnitNormalization")
    net.then("column", "Reshape", target_shape=[6, 1]).then("pad", "ZeroPadding1D", padding=[0, 2])
    net.then("conv", "Conv1D", filters=8, kernel_size=3, use_bias=False)
    net.then("norm", "BatchNormalization", momentum=0.5).then("relu", "ReLU")
    net.then("depthwise", "DepthwiseConv1D", kernel_size=3, depth_multiplier=2, padding="same")
    net.then("swish", "Activation", activation="hard_swish")
    net.then("separable", "SeparableConv1D", filters=8, kernel_size=3, padding="same")
    net.then("add", "Add", "separable", "relu").then("flat", "Flatten").then("logits", "Dense", units=3)
    return net.done().model_copy(update={"prepared_at": "pad"})


def tuned(graph, technique):
    start = random_weights(graph)
    batches = itertools.repeat(BATCH, 50)
    weights = fine_tune(graph, start, technique, batches, steps=47, learning_rate=0.02)
    assert len(list(batches)) == 3
    assert "TF_USE_LEGACY_KERAS" not in os.environ
    assert weights.keys() == start.keys()
    assert not np.allclose(weights["depthwise"][0], start["depthwise"][0], atol=0.02)
    assert (np.argmax(build_model(graph, weights)(SCANS), axis=1) == LABELS).all()
    return weights


def compressed_kernels(weights):
    return [weights["conv"][0], weights["separable"][1], weights["logits"][0]]


def test_magnitude_pruning_reaches_its_sparsity(graph):
    weights = tuned(graph, MagnitudePruning(0.75))
    assert [np.mean(kernel == 0) for kernel in compressed_kernels(weights)] == [0.75] * 3
    assert weights["depthwise"][0].all()


def test_clustering_leaves_few_values(graph):
    weights = tuned(graph, Clustering(4))
    assert [len(np.unique(kernel)) for kernel in compressed_kernels(weights)] == [4] * 3


def test_conversion_stores_the_integers_that_quantization_aware_training_saw(graph):
    weights = tuned(graph, QuantizationAware())
    prepared = np.asarray(build_model(graph.between(INPUT, "pad"), {})(SCANS))
    interpreter = Interpreter(model_content=convert_stage(graph.between("pad", "logits"), weights, "int8", prepared))
    stored = [
        np.sort(np.abs(interpreter.get_tensor(tensor["index"])), axis=None).tolist()
        for tensor in interpreter.get_tensor_details()
        if len(tensor["quantization_parameters"]["scales"]) > 1 and tensor["dtype"] == np.int8
    ]
    for kernel in [*compressed_kernels(weights), weights["depthwise"][0].reshape(3, 16)]:
        columns = np.abs(kernel.reshape(-1, kernel.shape[-1]))
        integers = columns / columns.max(axis=0) * 127
        np.testing.assert_allclose(integers, integers.round(), atol=1e-3)
        assert np.sort(integers.round(), axis=None).tolist() in stored


def test_twin_has_the_hard_sigmoid_of_keras_3():
    net = Net((6,)).then("scale", "Rescaling", scale=0.02).then("gate", "Activation", activation="hard_sigmoid")
    graph = net.then("norm", "BatchNormalization", momentum=0).then("logits", "Dense", units=3).done()
    weights = fine_tune(graph, {}, MagnitudePruning(0.5), iter([BATCH]), steps=1, learning_rate=0.01)
    _, _, mean_seen, _ = weights["norm"]
    np.testing.assert_allclose(mean_seen, SCANS.mean(axis=0) * 0.02 / 6 + 0.5, rtol=1e-5)


def test_too_few_batches():
    graph = Net((6,)).then("logits", "Dense", units=3).done()
    with pytest.raises(ValueError, match="ran out after 2 of 5 steps"):
        fine_tune(graph, {}, MagnitudePruning(0.5), iter([BATCH] * 2), steps=5, learning_rate=0.01)


def test_techniques_are_validated_values():
    assert len({digest(technique) for technique in (QuantizationAware(), MagnitudePruning(0.5), Clustering(8))}) == 3
    with pytest.raises(ValueError, match="less than 1"):
        MagnitudePruning(1)
    with pytest.raises(ValueError, match="greater than or equal to 2"):
        Clustering(1)
