"""Small linked files whose paths differ grossly in work, built without TensorFlow."""

from functools import cache

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qlsearch.bundle.builder import ModelBuilder
from qlsearch.bundle.link import Linker
from qlsearch.bundle.tree import Gate, Leaf, Router
from qlsearch.data.targets import Targets

WIDTH = 16
LIGHT, HEAVY = Leaf(stages=("light",)), Leaf(stages=("heavy",))
HEAVY_BYTES = 4 * 1024 * 1024


@cache
def stage(name):
    builder, random = ModelBuilder(), np.random.default_rng(0)
    graph = builder.main
    first = last = graph.tensor((1, WIDTH))
    # Many rows through the same weights, so that the heavy path dwarfs even a browser's overhead.
    for rows, units in {"light": [(1, 2)], "heavy": [(WIDTH, 1024), (WIDTH, 1024), (1, 2)]}[name]:
        width = last.shape[0] * last.shape[1] // rows
        weights, bias = graph.constant(random.normal(0, 0.03, (units, width))), graph.constant([0] * units)
        options = schema.FullyConnectedOptionsT()
        last = graph.op("FULLY_CONNECTED", last, weights, bias, shape=(rows, units), options=options)
    return builder.finish({"input": first}, {"logits": last})


def link(tree):
    return Linker(stage, (WIDTH,), is_survey=False).link(tree, "margin", Targets(classes=("a", "b")))


def feed(thresholds=None, context=None):
    values = {"input": np.ones((1, WIDTH), np.float32)}
    if thresholds is not None:
        values["thresholds"] = np.array(thresholds, np.float32)
    if context is not None:
        values["context"] = np.array([context], np.int32)
    return values


PLAIN = link(LIGHT), [feed()]
# The feeds of these two force the light path, then the heavy one.
GATED = link(Gate(stages=(), head=LIGHT, rest=HEAVY)), [feed([1]), feed([0])]
ROUTED = (
    link(Router(head=LIGHT, branches=(LIGHT, Gate(stages=(), head=LIGHT, rest=HEAVY)))),
    [feed([-1], context=-2), feed([-1], context=-3)],
)
