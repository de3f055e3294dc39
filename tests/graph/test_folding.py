import numpy as np
import pytest

from qlsearch.graph.folding import fold_batch_norm
from tests.graph.networks import Net, outputs, random_weights, resnet8


def folded_names(graph):
    """Also checks that folding changes neither the outputs nor its arguments."""
    weights = random_weights(graph)
    folded, folded_weights = fold_batch_norm(graph, weights)
    np.testing.assert_allclose(outputs(folded, folded_weights), outputs(graph, weights), rtol=1e-4, atol=1e-4)
    assert folded_weights.keys() <= folded.shapes.keys()
    return [layer.name for layer in folded.layers]


@pytest.mark.parametrize("use_bias", [True, False])
@pytest.mark.parametrize(
    ("shape", "kind", "config"),
    [
        ((3,), "Dense", {"units": 4}),
        ((5, 3), "Conv1D", {"filters": 4, "kernel_size": 2}),
        ((5, 5, 3), "DepthwiseConv2D", {"kernel_size": 2, "depth_multiplier": 2}),
        ((5, 5, 3), "SeparableConv2D", {"filters": 4, "kernel_size": 2, "depth_multiplier": 2}),
    ],
)
def test_folds_into_each_kind_of_kernel(shape, kind, config, use_bias):
    net = Net(shape).then("kernel", kind, use_bias=use_bias, **config).then("norm", "BatchNormalization", epsilon=0.1)
    assert folded_names(net.done()) == ["kernel"]


def test_folds_normalisations_in_a_row_without_scale_or_centre():
    net = Net((3,)).then("dense", "Dense", units=4)
    net.then("one", "BatchNormalization", scale=False).then("two", "BatchNormalization", center=False)
    assert folded_names(net.done()) == ["dense"]


def test_rewires_a_residual_network():
    assert not [name for name in folded_names(resnet8()) if name.endswith("norm")]


def test_keeps_what_would_not_be_exact():
    net = Net((4, 4, 3)).then("first", "BatchNormalization")
    net.convolve("activated", 4, activation="relu").then("after_activation", "BatchNormalization")
    net.convolve("rows", 4).then("other_axis", "BatchNormalization", axis=1)
    net.convolve("read_twice", 4).then("branch", "BatchNormalization").then("add", "Add", "branch", "read_twice")
    assert folded_names(net.done()) == [layer.name for layer in net.layers]


def test_preparation_ends_at_the_same_values():
    net = Net((3,)).then("dense", "Dense", units=4).then("norm", "BatchNormalization").then("last", "Dense", units=2)
    graph = net.done().model_copy(update={"prepared_at": "norm"})
    assert fold_batch_norm(graph, random_weights(graph))[0].prepared_at == "dense"
    assert "norm" in folded_names(graph.model_copy(update={"prepared_at": "dense"}))
