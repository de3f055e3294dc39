"""Restates a live layer, from either version of Keras, as graph layers that both versions read alike."""

from typing import Any

import numpy as np

from qlsearch.networks.keras_file import supported
from qlsearch.networks.keras_file.draft import Draft

# Keras 2 lacks these names.
_AS_RELU: dict[str, dict[str, Any]] = {"relu6": {"max_value": 6.0}, "leaky_relu": {"negative_slope": 0.2}}
_SYNONYMS = {"silu": "swish", "hard_silu": "hard_swish"}
# Keras 2's hard sigmoid has a slope of 1/5, and Keras 3's of 1/6.
_HARD_SIGMOID_STRETCH = 6 / 5


def add_layer(draft: Draft, layer: Any, inputs: list[str], *, is_keras_2: bool) -> str:
    """Returns the name of the graph layer that gives the same output."""
    kind, name, saved = type(layer).__name__, layer.name, layer.get_config()
    if kind in supported.IDLE_AT_INFERENCE:
        return inputs[0]
    config = {key: saved[key] for key in supported.LAYERS[kind] if key in saved}
    if "activation" in config:
        return _add_activated(draft, layer, inputs, config, is_keras_2)
    match kind:
        case "LeakyReLU":
            (slope,) = config.values()  # each version has its own name for it
            return draft.add(name, "ReLU", inputs, negative_slope=slope)
        case "Normalization":
            return draft.add(name, kind, inputs, **_fixed_statistics(layer))
        case "RandomCrop":
            if is_keras_2:
                return draft.add(name, "Resizing", inputs, crop_to_aspect_ratio=True, **config)
            return draft.add(name, "CenterCrop", inputs, **config)
        case "Rescaling":
            config = {"scale": layer.scale, "offset": layer.offset}  # its config wraps arrays
        case "BatchNormalization":
            (axis,) = np.ravel(config["axis"])
            config["axis"] = -1 if axis == len(draft.shapes[inputs[0]]) else axis
    return draft.add(name, kind, inputs, layer.get_weights(), **config)


def add_activation(draft: Draft, name: str, activation: str, source: str) -> str:
    if activation == "linear":
        return source
    if activation in _AS_RELU:
        return draft.add(name, "ReLU", [source], **_AS_RELU[activation])
    return draft.add(name, "Activation", [source], activation=_SYNONYMS.get(activation, activation))


def _add_activated(draft: Draft, layer: Any, inputs: list[str], config: dict[str, Any], is_keras_2: bool) -> str:
    """Any activation but ReLU becomes a layer of its own, so that the rest of qlsearch meets it in one form."""
    kind, name, source = type(layer).__name__, layer.name, inputs[0]
    is_layer = hasattr(layer.activation, "get_config")
    activation = None if is_layer else layer.activation.__name__.removesuffix("_v2")
    if kind != "Activation":
        is_relu = activation == "relu"
        own = len(layer.weights) - (len(layer.activation.weights) if is_layer else 0)
        config = config | {"activation": "relu" if is_relu else "linear"}
        source = draft.add(name, kind, inputs, layer.get_weights()[:own], **config)
        if is_relu:
            return source
        name = f"{name}_{activation}"
    if activation is None:
        return add_layer(draft, layer.activation, [source], is_keras_2=is_keras_2)
    if is_keras_2 and activation == "hard_sigmoid":
        source = draft.add(f"{name}_stretch", "Rescaling", [source], scale=_HARD_SIGMOID_STRETCH)
    return add_activation(draft, name, activation, source)


def _fixed_statistics(layer: Any) -> dict[str, Any]:
    """Adapted statistics move from the weights into the config, where no training or surgery touches them."""
    mean, variance = np.asarray(layer.mean), np.asarray(layer.variance)
    axes = [axis for axis, size in enumerate(mean.shape) if size > 1]
    return {"axis": axes or None, "mean": mean.squeeze(), "variance": variance.squeeze(), "invert": layer.invert}
