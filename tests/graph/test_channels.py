import keras
import numpy as np
import pytest

from qlsearch.graph.channels import narrowed, pruned
from qlsearch.graph.graph import INPUT
from qlsearch.networks.keras_file.flattening import flatten
from qlsearch.networks.model import build_model
from tests.graph.networks import Net, outputs, random_weights, resnet8


def widths(graph, *names):
    return [graph.shapes[name][-1] for name in names]


def assert_builds(graph, weights):
    model = build_model(graph, weights)
    assert {layer.name: layer.output.shape[1:] for layer in model.layers} == graph.shapes


def perceptron(units):
    return Net((50,)).then("hidden", "Dense", units=units).then("logits", "Dense", units=50).done()


def test_silent_channels_go_without_changing_the_outputs():
    net = Net((6, 6, 3)).convolve("stem", 16).then("stem_norm", "BatchNormalization").then("relu", "ReLU")
    net.then("depthwise", "DepthwiseConv2D", kernel_size=3, padding="same", use_bias=False)
    net.then("squeeze", "GlobalAveragePooling2D").then("reshape", "Reshape", target_shape=[1, 1, 16])
    net.convolve("reduce", 8, size=1, activation="relu").convolve("gate", 16, size=1, activation="sigmoid")
    net.then("gated", "Multiply", "depthwise", "gate").convolve("residual", 16).then("add", "Add", "residual", "relu")
    net.then("separable", "SeparableConv2D", filters=8, kernel_size=3, padding="same", depth_multiplier=2)
    net.then("slopes", "PReLU", shared_axes=[1, 2]).then("join", "Concatenate", INPUT, "add", "slopes")
    net.then("double", "DepthwiseConv2D", kernel_size=3, depth_multiplier=2, use_bias=False)
    net.then("pool", "MaxPooling2D").then("flat", "Flatten").then("hidden", "Dense", units=32)
    graph = net.then("logits", "Dense", units=16).done()
    weights = random_weights(graph)
    random = np.random.default_rng(2)
    for names, width in [(["stem_norm", "residual"], 16), (["reduce"], 8), (["separable"], 8)]:
        silent = random.permutation(width)[: width // 2]
        for name in names:
            for array in weights[name][:2] if name == "stem_norm" else weights[name][-2:]:
                array[..., silent] = 0
    weights["logits"][0][random.permutation(32)[:16]] = 0  # units that nothing reads

    smaller, smaller_weights = pruned(graph, weights, 0.5)

    assert smaller == narrowed(graph, 0.5)
    assert widths(smaller, "stem", "gate", "reduce", "join", "flat", "hidden", "logits") == [8, 8, 4, 15, 120, 16, 16]
    assert_builds(smaller, smaller_weights)
    np.testing.assert_allclose(outputs(smaller, smaller_weights), outputs(graph, weights), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("width", "keep", "expected"),
    [(100, 0.5, 48), (100, 1, 100), (102, 0.99, 102), (64, 0.01, 8), (16, 0.75, 12), (10, 0.1, 4), (3, 0.5, 3)],
)
def test_widths_are_rounded(width, keep, expected):
    assert widths(narrowed(perceptron(width), keep), "hidden", "logits") == [expected, 50]


@pytest.mark.parametrize("keep", [0, 1.5])
def test_keep_must_be_a_share(keep):
    with pytest.raises(ValueError, match="share of channels"):
        narrowed(perceptron(8), keep)


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("LayerNormalization", {}),
        ("Activation", {"activation": "softmax"}),
        ("Conv2D", {"filters": 16, "kernel_size": 1, "groups": 2}),
        ("Reshape", {"target_shape": [4, 8, 8]}),
        ("Rescaling", {"scale": list(range(16))}),
    ],
)
def test_channels_that_cannot_be_followed_stay(kind, config):
    net = Net((4, 4, 3)).convolve("held", 16).then("obstacle", kind, **config).convolve("free", 16)
    graph = net.convolve("logits", 16).done()
    smaller, weights = pruned(graph, random_weights(graph), 0.5)
    assert widths(smaller, "held", "free", "logits") == [16, 8, 16]
    assert_builds(smaller, weights)


def test_channels_added_to_the_input_stay():
    net = Net((16,)).then("residual", "Dense", units=16).then("add", "Add", "residual", INPUT)
    graph = net.then("logits", "Dense", units=2).done()
    assert narrowed(graph, 0.5) == graph


def test_resnet():
    graph = resnet8()
    smaller, weights = pruned(graph, random_weights(graph), 0.5)
    assert widths(smaller, "stem", "a1", "out1", "shortcut2", "b3", "logits") == [8, 8, 8, 16, 32, 10]
    assert_builds(smaller, weights)


def test_mobilenet():
    model = keras.applications.MobileNetV2((32, 32, 3), alpha=0.35, weights=None, classes=5, classifier_activation=None)
    graph, weights = flatten(model, is_keras_2=False)
    smaller, smaller_weights = pruned(graph, weights, 0.5)
    assert smaller == narrowed(graph, 0.5)
    assert widths(smaller, "block_14_depthwise", "block_14_add", "Conv_1", "predictions") == [168, 32, 640, 5]
    assert_builds(smaller, smaller_weights)
