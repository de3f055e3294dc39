"""Walks a live model of either version of Keras, nested models included, into one flat graph."""

from typing import Any

import keras

from qlsearch.errors import InputError
from qlsearch.graph.graph import INPUT, Graph, Weights
from qlsearch.networks.keras_file import supported
from qlsearch.networks.keras_file.draft import Draft
from qlsearch.networks.keras_file.layers import add_layer
from qlsearch.networks.keras_file.operations import add_operation


def flatten(model: Any, *, is_keras_2: bool) -> tuple[Graph, Weights]:
    """A layer that the model applies twice becomes two layers with equal weights."""
    draft = Draft(tuple(model.inputs[0].shape)[1:])

    def apply(step: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        kind = type(step).__name__
        if kind in supported.KERAS_2_OPERATION_LAYERS or not hasattr(step, "weights"):
            return add_operation(draft, step, args, kwargs)
        inputs = keras.tree.flatten(args[0] if args else kwargs["inputs"])
        if not all(isinstance(source, str) for source in inputs):
            raise InputError(f"layer {step.name!r} reads a constant or an indexed tensor. Feed it from other layers.")
        if kind == "Sequential":
            for layer in step.layers:
                inputs = keras.tree.flatten(apply(layer, [inputs], {}))
            return inputs
        if kind in supported.MODELS:
            return follow_nodes(step, inputs)
        return add_layer(draft, step, inputs, is_keras_2=is_keras_2)

    def follow_nodes(functional: Any, inputs: list[str]) -> list[Any]:
        results: dict[int, Any] = dict(zip(map(id, functional.inputs), inputs, strict=True))

        def resolved(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [resolved(item) for item in value]
            if isinstance(value, dict):
                return {key: resolved(item) for key, item in value.items()}
            return results.get(id(value), value)

        # Neither version has a public view of its wiring.
        for _, nodes in sorted(functional._nodes_by_depth.items(), reverse=True):
            for node in nodes:
                if node.is_input:
                    continue
                if is_keras_2:
                    step, args, kwargs = node.layer, node.call_args, node.call_kwargs
                else:
                    step, args, kwargs = node.operation, node.arguments.args, node.arguments.kwargs
                result = apply(step, resolved(args), resolved(kwargs))
                outputs = map(id, keras.tree.flatten(node.outputs))
                results.update(zip(outputs, result if isinstance(result, list) else [result], strict=True))
        return resolved(functional.outputs)

    (output,) = apply(model, [INPUT], {})
    if not isinstance(output, str):
        raise InputError("it ends in one indexed value, so it is not a classifier. End it in one score per class.")
    return draft.graph(output), draft.weights
