"""Links converted stages into one LiteRT file whose gates really skip work.

Converting `tf.cond` leaves the weights in its branches unquantized and out of XNNPACK's reach. So each stage is
converted alone, and the stages are spliced here under IF operators.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qlsearch.bundle import readout
from qlsearch.bundle.builder import BOOL, INT, ModelBuilder, Subgraph, Tensor
from qlsearch.bundle.tree import Gate, Leaf, Node, Router, exit_count
from qlsearch.data.targets import Targets
from qlsearch.graph.graph import Shape
from qlsearch.policy.policy import METHODS, Method


@dataclass(frozen=True)
class Linker:
    read_stage: Callable[[str], bytes]
    input_shape: Shape
    is_survey: bool

    def link(self, tree: Node, method: Method, targets: Targets) -> bytes:
        """The file that ships."""
        builder = ModelBuilder()
        graph = builder.main
        inputs = {"input": graph.tensor((1, *self.input_shape))}
        if exits := exit_count(tree):
            inputs["thresholds"] = graph.tensor((exits,))
        if isinstance(tree, Router):
            inputs["context"] = graph.tensor((1,), INT)
        valid = {"valid": readout.heard_anything(graph, inputs["input"])} if self.is_survey else {}
        chances, path = _Walk(self, method, len(targets.classes)).node(tree, graph, *inputs.values())
        if isinstance(tree, Leaf):  # the path is always 0, but not every runtime lets an output be a constant
            number = valid["valid"] if valid else readout.arg_max(graph, chances)
            path = graph.op("SUB", number, number, options=schema.SubOptionsT())
        outputs = {"probabilities": chances, "exit": path} | readout.decode(graph, chances, targets) | valid
        return builder.finish(inputs, outputs)

    def logits_model(self, stages: Sequence[str]) -> bytes:
        builder = ModelBuilder()
        raw = builder.main.tensor((1, *self.input_shape))
        return builder.finish({"input": raw}, {"logits": builder.main.as_float(self.run(builder.main, stages, raw))})

    def run(self, graph: Subgraph, stages: Sequence[str], tensor: Tensor) -> Tensor:
        for stage in stages:
            tensor = graph.splice(self.read_stage(stage), tensor)
        return tensor


def readout_model(leaf: Leaf, targets: Targets, *, with_probabilities: bool = False) -> bytes:
    """From a leaf's logits to its answer and every measure of its uncertainty."""
    builder = ModelBuilder()
    graph = builder.main
    logits = graph.tensor((1, len(leaf.classes or targets.classes)))
    chances = readout.probabilities(graph, logits, leaf, len(targets.classes))
    doubts = {method: readout.uncertainty(graph, chances, method) for method in METHODS}
    outputs = {"best": readout.arg_max(graph, chances)} | readout.decode(graph, chances, targets)
    outputs |= {"probabilities": chances} if with_probabilities else {}
    return builder.finish({"input": logits}, outputs | {str(method): doubt for method, doubt in doubts.items()})


def uncertainty_model(class_count: int, method: Method) -> bytes:
    builder = ModelBuilder()
    chances = builder.main.tensor((1, class_count))
    return builder.finish({"input": chances}, {"doubt": readout.uncertainty(builder.main, chances, method)})


class _Walk:
    """Emits a tree depth first. Each node gives its probabilities and the number of the path that answered.

    `controls` are the file's other inputs, handed down to every branch: thresholds first, context last.
    """

    def __init__(self, linker: Linker, method: Method, class_count: int) -> None:
        self.linker, self.method, self.class_count = linker, method, class_count
        self.paths, self.exits = count(), count()

    def node(self, node: Node, graph: Subgraph, tensor: Tensor, *controls: Tensor) -> list[Tensor]:
        if isinstance(node, Gate):
            return self.gate(node, graph, tensor, *controls)
        if isinstance(node, Router):
            return self.choose(node.branches, graph, self.route(node, graph, tensor, controls[-1]), tensor, *controls)
        return [self.answer(node, graph, tensor), self.next_path(graph)]

    def answer(self, leaf: Leaf, graph: Subgraph, tensor: Tensor) -> Tensor:
        return readout.probabilities(graph, self.linker.run(graph, leaf.stages, tensor), leaf, self.class_count)

    def next_path(self, graph: Subgraph) -> Tensor:
        return graph.constant([next(self.paths)], INT)

    def gate(self, gate: Gate, graph: Subgraph, tensor: Tensor, *controls: Tensor) -> list[Tensor]:
        tensor = self.linker.run(graph, gate.stages, tensor)
        threshold = readout.gather(graph, controls[0], graph.constant([next(self.exits)], INT), axis=0)

        def attempt(inner: Subgraph, features: Tensor, limit: Tensor) -> list[Tensor]:
            chances = self.answer(gate.head, inner, features)
            doubt = readout.uncertainty(inner, chances, self.method)
            return [inner.op("LESS_EQUAL", doubt, limit, type=BOOL), chances]

        def skip(inner: Subgraph, *_: Tensor) -> list[Tensor]:
            return [inner.constant([[False]], BOOL), inner.constant(np.zeros((1, self.class_count)))]

        def leave(inner: Subgraph, chances: Tensor, *_: Tensor) -> list[Tensor]:
            return [chances, self.next_path(inner)]

        def go_on(inner: Subgraph, _: Tensor, *rest: Tensor) -> list[Tensor]:
            return self.node(gate.rest, inner, *rest)

        is_on = graph.op("GREATER_EQUAL", threshold, graph.constant([0.0]), type=BOOL)
        is_sure, chances = graph.branch(is_on, [tensor, threshold], attempt, skip)
        return graph.branch(is_sure, [chances, tensor, *controls], leave, go_on)

    def route(self, router: Router, graph: Subgraph, tensor: Tensor, context: Tensor) -> Tensor:
        """The given context; or the inferred one for -1; or, for timing, k after running the model for -2 - k."""

        def infer(inner: Subgraph, raw: Tensor, given: Tensor) -> list[Tensor]:
            logits = inner.as_float(self.linker.run(inner, router.head.stages, raw))
            forced = inner.op("SUB", inner.constant([-2], INT), given, options=schema.SubOptionsT())
            is_forced = inner.op("LESS", given, inner.constant([-1], INT), type=BOOL)
            return [inner.op("SELECT", is_forced, forced, readout.arg_max(inner, logits), type=INT)]

        is_given = graph.op("GREATER_EQUAL", context, graph.constant([0], INT), type=BOOL)
        exists = graph.op("LESS", context, graph.constant([len(router.branches)], INT), type=BOOL)
        is_known = graph.op("LOGICAL_AND", is_given, exists)
        return graph.branch(is_known, [tensor, context], lambda inner, _, given: [given], infer)[0]

    def choose(
        self, branches: Sequence[Node], graph: Subgraph, route: Tensor, *arguments: Tensor, first: int = 0
    ) -> list[Tensor]:
        """Halves the branches with each IF, so that many contexts cost few tests."""
        if len(branches) == 1:
            return self.node(branches[0], graph, *arguments)
        half = len(branches) // 2
        is_low = graph.op("LESS", route, graph.constant([first + half], INT), type=BOOL)
        low = partial(self.choose, branches[:half], first=first)
        high = partial(self.choose, branches[half:], first=first + half)
        return graph.branch(is_low, [route, *arguments], low, high)
