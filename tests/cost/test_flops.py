"""The formulas, against converted files, Keras and QuickLoc's Table 2."""

import math

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from qlsearch.convert.stage import convert_stage
from qlsearch.cost.flops import flops, parameters
from qlsearch.cost.planner import Design, size_layers, with_output
from qlsearch.data.prepare import prepare
from qlsearch.data.simulate import simulated_campus
from qlsearch.graph.sketch import Sketch
from qlsearch.networks.model import build_model
from qlsearch.reporting.throughput import untrained_file
from qlsearch.search.choices import Chooser, choose_additions, choose_backbone
from qlsearch.search.planning import Planner
from qlsearch.search.problem import Problem, Setting
from qlsearch.search.store import Store
from qlsearch.space.budget import Budgets
from qlsearch.space.files import load_space

TABLE_2 = [160, 8_256, 32_896, 31_913_046, 9_204_246, 2_056, 1_994_886]  # the backbone, EEA1, EEA2


def counted(model):
    """From the shapes of the file's tensors alone."""
    interpreter = Interpreter(model_content=model)
    shapes = {tensor["index"]: tensor["shape"].tolist() for tensor in interpreter.get_tensor_details()}
    total = 0
    for operator in interpreter._get_ops_details():
        source, *others = (shapes.get(index) for index in operator["inputs"])
        values = math.prod(output := shapes[operator["outputs"][0]])
        match operator["op_name"]:
            case "CONV_2D" | "FULLY_CONNECTED":
                total += values * (math.prod(others[0][1:]) + 1)
            case "DEPTHWISE_CONV_2D":
                total += values * (math.prod(others[0][1:3]) + 1)
            case "MAX_POOL_2D" | "AVERAGE_POOL_2D":  # windows that don't overlap
                total += values * math.prod(a // b for a, b in zip(source, output, strict=True))
            case "MEAN":
                total += math.prod(source)
            case "ELU" | "ADD":
                total += values
            case other:
                assert other in ("RESHAPE", "EXPAND_DIMS", "QUANTIZE", "DEQUANTIZE")
    return total


def planned(shape, **design):
    design = Design(2e6, (5, 3, 4), **design)
    layers = size_layers(Sketch(shape), design, 10)
    return with_output(Sketch(shape), design, [layer.convolution for layer in layers], 10).graph()


def mobile():
    sketch = Sketch((15, 12, 3))
    sketch.convolve(8, 3, stride=2, padding="valid", activation="relu")
    shortcut = sketch.last
    sketch.depthwise(3)
    sketch.convolve(8, 1, activation="elu")
    sketch.add("Add", also=(shortcut,))
    sketch.pool(2, "Average")
    sketch.add("GlobalAveragePooling2D", (8,))
    sketch.dense(5)
    return sketch.graph()


@pytest.mark.parametrize(
    ("graph", "precision"),
    [
        (planned((16, 16, 3), separation="13"), "int8"),
        (planned((64, 6), separation="2", late_pooling=False, activations="relu"), "float32"),
        (mobile(), "float32"),
    ],
    ids=["images", "sensor windows", "mobile"],
)
def test_the_formulas_agree_with_the_converted_file(graph, precision):
    samples = np.random.default_rng(0).normal(size=(4, *graph.input_shape))
    assert counted(convert_stage(graph, {}, precision, samples)) == flops(graph)


@pytest.mark.parametrize("shape", [(16, 24, 3), (64, 6)])
def test_a_probe_does_the_work_of_its_network(shape):
    graph = planned(shape, separation="1", late_pooling=False)
    interpreter = Interpreter(model_content=(model := untrained_file(graph)))
    declared = [tensor["shape"].tolist() for tensor in interpreter.get_tensor_details()]
    interpreter.allocate_tensors()  # LiteRT works the shapes out anew, from the operators' options
    assert [tensor["shape"].tolist() for tensor in interpreter.get_tensor_details()][: len(declared)] == declared
    assert counted(model) == flops(graph)


def test_the_quickloc_space_has_the_counts_of_table_2(tmp_path):
    store = Store(tmp_path)
    data = prepare(simulated_campus(), None, root=store.data, name="campus", seed=0).summary
    problem = Problem(data=data, space=load_space("quickloc"), seed=0, budgets=Budgets(), device="", device_name="")
    choose = Chooser(None)
    choose_backbone(choose, problem)
    choose_additions(choose, problem)
    (member,) = Planner(Setting(problem, store)).plan(choose.params).members
    graph = member.graph.extended(layer for head in member.heads for layer in head)
    assert list(parameters(graph).values()) == TABLE_2

    model = build_model(graph, {}, outputs=[member.graph.output, *(head[-1].name for head in member.heads)])
    built = {layer.name: layer.count_params() for layer in model.layers if layer.weights}
    assert built == dict(zip(parameters(graph), TABLE_2, strict=True))
