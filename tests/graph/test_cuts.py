from qlsearch.graph.cuts import cut_points
from qlsearch.graph.graph import INPUT, Graph
from tests.graph.networks import Net, resnet8


def test_plain_network_is_cut_after_pooling_and_never_inside_a_fusion():
    net = Net((16, 16, 1)).then("scale", "Rescaling", scale=2)
    net.convolve("a", 4).then("a_norm", "BatchNormalization").then("a_relu", "ReLU").then("pad", "ZeroPadding2D")
    net.convolve("b", 4, activation="relu")
    net.convolve("c", 4, activation="relu").then("pool", "MaxPooling2D")
    net.then("drop", "Dropout", rate=0.1).then("flat", "Flatten").then("hidden", "Dense", units=8)
    net.then("logits", "Dense", units=3).then("temperature", "Rescaling", scale=2)
    assert cut_points(net.done()) == ["a_relu", "b", "pool", "hidden"]


def test_residual_network_is_cut_between_blocks():
    assert cut_points(resnet8()) == ["out0", "out1", "out2", "pool"]


def test_gate_is_not_split_from_what_it_multiplies():
    net = Net((4, 4, 3)).convolve("features", 8).then("squeeze", "GlobalAveragePooling2D", keepdims=True)
    net.convolve("gate", 8, size=1).then("gated", "Multiply", "features", "gate").convolve("last", 2)
    assert cut_points(net.done()) == ["features", "gated"]


def test_no_cut_while_the_input_is_still_needed():
    net = Net((4,)).then("a", "Dense", units=4).then("b", "Dense", units=4).then("join", "Concatenate", "b", INPUT)
    assert cut_points(net.then("logits", "Dense", units=2).done()) == ["join"]


def test_no_cut_in_the_preparation():
    graph = Net((4,)).then("a", "Dense", units=4).then("b", "Dense", units=4).then("c", "Dense", units=2).done()
    assert cut_points(graph) == ["a", "b"]
    assert cut_points(graph.model_copy(update={"prepared_at": "a"})) == ["b"]


def test_nothing_to_cut():
    assert cut_points(Net((4,)).then("logits", "Dense", units=2).done()) == []
    assert cut_points(Graph(input_shape=(4,), layers=())) == []
