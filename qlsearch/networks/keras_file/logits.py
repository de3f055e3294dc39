"""Makes a classifier end in logits, and refuses a model that isn't one."""

from typing import Literal, get_args

import numpy as np

from qlsearch.errors import InputError
from qlsearch.graph.graph import INPUT, Graph, Layer, Weights
from qlsearch.graph.kinds import ACTIVATING, DROPOUT, POOLING, RESHAPING, WITH_KERNEL

Ending = Literal["linear", "softmax", "log_softmax", "sigmoid"]

_EXPECTED = "qlsearch needs a classifier that ends in a softmax, in logits, or in one sigmoid unit."
_REGRESSION_LOSSES = {"mse", "mae", "mape", "msle", "huber", "huberloss", "logcosh", "poisson", "cosinesimilarity"}


def ending_in_logits(graph: Graph, weights: Weights, loss: str) -> tuple[Graph, Weights, Ending]:
    """Also returns the function that the model applied to its logits."""
    shape = graph.shapes[graph.output]
    if not any(layer.kind in WITH_KERNEL for layer in graph.layers):
        raise InputError(f"it has no dense or convolutional layer. {_EXPECTED}")
    if len(shape) != 1:
        raise InputError(f"it gives an array of shape {shape}, not one score per class. {_EXPECTED}")
    last = _last_layer(graph, skipping=RESHAPING | DROPOUT)
    ending = _ending(last)
    if ending == "linear":
        _check_logits(graph, loss)
    else:
        graph = _without(graph, last)
    if shape != (1,):
        if ending == "sigmoid":
            raise InputError(f"it ends in {shape[0]} sigmoid units, as a multi-label model does. {_EXPECTED}")
        return graph, weights, ending
    if ending in ("softmax", "log_softmax"):
        raise InputError(f"it ends in a softmax over one unit, which always gives the same answer. {_EXPECTED}")
    return *_with_two_logits(graph, weights), ending


def _last_layer(graph: Graph, skipping: frozenset[str]) -> Layer:
    return next(layer for layer in reversed(graph.layers) if layer.kind not in skipping)


def _ending(layer: Layer) -> Ending:
    activation = "softmax" if layer.kind == "Softmax" else layer.config.get("activation")
    return next((ending for ending in get_args(Ending) if ending == activation), "linear")


def _check_logits(graph: Graph, loss: str) -> None:
    """Without a softmax, only the loss and the last activation tell logits from other numbers."""
    if loss in _REGRESSION_LOSSES or loss.startswith(("meansquared", "meanabsolute")):
        raise InputError(f"it was compiled with the regression loss {loss!r} and has no softmax. {_EXPECTED}")
    is_binary = loss == "bce" or loss.startswith("binary")
    (units,) = graph.shapes[graph.output]
    if units == 1 and not is_binary:
        raise InputError(
            f"it gives one number, as a regression model does. {_EXPECTED} If the number is a logit, add the sigmoid."
        )
    if units > 1 and is_binary:
        raise InputError(f"it has a binary loss on {units} units, as a multi-label model does. {_EXPECTED}")
    last = _last_layer(graph, skipping=RESHAPING | DROPOUT | POOLING)
    is_activated = last.kind in ACTIVATING or last.config.get("activation") == "relu"
    if is_activated and "crossentropy" not in loss:
        raise InputError(f"it ends in the activation of layer {last.name!r}, as a feature extractor does. {_EXPECTED}")


def _without(graph: Graph, removed: Layer) -> Graph:
    def rewired(layer: Layer) -> Layer:
        inputs = tuple(removed.inputs[0] if name == removed.name else name for name in layer.inputs)
        return layer.model_copy(update={"inputs": inputs})

    return graph.model_copy(update={"layers": tuple(rewired(layer) for layer in graph.layers if layer != removed)})


def _with_two_logits(graph: Graph, weights: Weights) -> tuple[Graph, Weights]:
    """sigmoid(z) is the second entry of softmax(-z/2, z/2)."""
    halves = np.array([-0.5, 0.5], np.float32)
    last = graph.layers[-1]
    if last.kind == "Dense":
        graph = graph.between(INPUT, last.inputs[0])
        last = last.model_copy(update={"config": last.config | {"units": 2}, "shape": (2,)})
        arrays = [array * halves for array in weights[last.name]]
    else:
        config = {"units": 2, "use_bias": False}
        last = Layer(name=f"{last.name}_two_logits", kind="Dense", config=config, inputs=(last.name,), shape=(2,))
        arrays = [halves[np.newaxis]]
    return graph.extended([last]), weights | {last.name: arrays}
