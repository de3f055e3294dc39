"""The operators that turn logits into probabilities, uncertainty and a position.

The search scores networks by running these same operators, so the file and the study can't disagree.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qlsearch.bundle.builder import BOOL, INT, Subgraph, Tensor
from qlsearch.bundle.tree import Leaf
from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.targets import Targets
from qlsearch.policy.policy import Method

# No answer is surer than this, so a threshold of 0 runs a head without letting it answer. Timing relies on that.
LEAST_UNCERTAINTY = 1e-7
_FEW_OUTPUTS, _LONG_ROW = 16, 128


def probabilities(graph: Subgraph, logits: Tensor, leaf: Leaf, class_count: int) -> Tensor:
    # In float32 even after int8 stages: an int8 softmax has 256 levels, too few for hundreds of classes.
    logits = graph.as_float(logits)
    if leaf.temperature != 1:
        logits = graph.op("MUL", logits, graph.constant([1 / leaf.temperature]), options=schema.MulOptionsT())
    own = graph.op("SOFTMAX", logits, options=schema.SoftmaxOptionsT(beta=1.0))
    if leaf.classes is None:
        return own
    padded = graph.op("PAD", own, graph.constant([[0, 0], [0, 1]], INT), shape=(1, len(leaf.classes) + 1))
    sources = np.full(class_count, len(leaf.classes))
    sources[list(leaf.classes)] = range(len(leaf.classes))
    return gather(graph, padded, graph.constant(sources, INT), axis=1)


def uncertainty(graph: Subgraph, chances: Tensor, method: Method) -> Tensor:
    """In [0, 1], where 0 is sure."""
    count = chances.shape[1]
    if method == "least_confidence":
        doubt = _affine(graph, _largest(graph, chances), [[-count / (count - 1)]], count / (count - 1))
    elif method == "entropy":
        logarithms = graph.op("LOG", graph.op("MAXIMUM", chances, graph.constant([1e-30])))
        terms = graph.op("MUL", chances, logarithms, options=schema.MulOptionsT())
        doubt = _affine(graph, terms, np.full((1, count), -1 / math.log(count)))
    else:
        top_two = graph.tensor((1, 2))
        graph.emit("TOPK_V2", [chances, graph.constant(2, INT)], [top_two, graph.tensor((1, 2), INT)])
        if method == "margin":
            doubt = _affine(graph, top_two, [[-1, 1]], 1)
        else:
            second, first = _affine(graph, top_two, [[0, 1]]), _affine(graph, top_two, [[1, 0]])
            doubt = graph.op("DIV", second, first, options=schema.DivOptionsT())
    doubt = graph.op("MAXIMUM", doubt, graph.constant([LEAST_UNCERTAINTY]))
    return graph.op("MINIMUM", doubt, graph.constant([1.0]))


def decode(graph: Subgraph, chances: Tensor, targets: Targets) -> dict[str, Tensor]:
    """The most probable zone, and the probability-weighted centroid of the places in it."""
    outputs = {}
    if targets.zones:
        membership = np.equal.outer(np.arange(len(targets.zones)), targets.class_zones)
        zone_chances = _affine(graph, chances, membership)
        outputs["zone"] = arg_max(graph, zone_chances)
    if targets.places is not None:
        if len(targets.zones) > 1:
            in_zone = gather(graph, graph.constant(membership), outputs["zone"], axis=0)
            weights = graph.op("MUL", chances, in_zone, options=schema.MulOptionsT())
            total, mass = _affine(graph, weights, np.transpose(targets.places)), _largest(graph, zone_chances)
            outputs["position"] = graph.op("DIV", total, mass, options=schema.DivOptionsT())
        else:
            outputs["position"] = _affine(graph, chances, np.transpose(targets.places))
    return outputs


def heard_anything(graph: Subgraph, scan: Tensor) -> Tensor:
    heard = graph.op("GREATER", _largest(graph, scan, keep_axis=False), graph.constant([NOT_HEARD]), type=BOOL)
    return graph.op("CAST", heard, type=INT)


def arg_max(graph: Subgraph, row: Tensor) -> Tensor:
    options = schema.ArgMaxOptionsT(outputType=INT)
    return graph.op("ARG_MAX", row, graph.constant(1, INT), shape=(1,), type=INT, options=options)


def gather(graph: Subgraph, values: Tensor, indices: Tensor, axis: int) -> Tensor:
    shape = (*values.shape[:axis], *indices.shape, *values.shape[axis + 1 :])
    return graph.op("GATHER", values, indices, shape=shape, options=schema.GatherOptionsT(axis=axis))


def _largest(graph: Subgraph, row: Tensor, *, keep_axis: bool = True) -> Tensor:
    options = schema.ReducerOptionsT(keepDims=keep_axis)
    return graph.op("REDUCE_MAX", row, graph.constant([1], INT), shape=(1, 1) if keep_axis else (1,), options=options)


def _affine(graph: Subgraph, row: Tensor, matrix: Sequence[Any] | np.ndarray, offset: float = 0) -> Tensor:
    if len(matrix) <= _FEW_OUTPUTS and row.shape[1] >= _LONG_ROW and not offset:
        # With few outputs, XNNPACK's dense kernel waits on each addition in turn. Its sum doesn't.
        terms = graph.op(
            "MUL", row, graph.constant([matrix]), shape=(1, *np.shape(matrix)), options=schema.MulOptionsT()
        )
        return graph.op(
            "SUM", terms, graph.constant([2], INT), shape=(1, len(matrix)), options=schema.ReducerOptionsT()
        )
    weights, bias = graph.constant(matrix), graph.constant([offset] * len(matrix))
    options = schema.FullyConnectedOptionsT()
    return graph.op("FULLY_CONNECTED", row, weights, bias, shape=(1, len(matrix)), options=options)
