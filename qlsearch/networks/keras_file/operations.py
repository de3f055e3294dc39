"""Restates arithmetic and functions applied straight to tensors, as in `preprocess_input`, as stock layers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qlsearch.errors import InputError
from qlsearch.networks.keras_file import supported
from qlsearch.networks.keras_file.draft import Draft
from qlsearch.networks.keras_file.layers import add_activation

_OPERAND_KEYWORDS = ("x", "x1", "y", "x2", "bias", "key", "slice_spec")


@dataclass(frozen=True)
class Channel:
    """`x[..., index]`, which no layer computes. It is only good for stacking into another order of channels."""

    source: str
    index: int


def add_operation(draft: Draft, operation: Any, args: list[Any], kwargs: dict[str, Any]) -> str | Channel:
    """In the arguments, the name of a graph layer stands for each tensor."""
    name, options = operation.name, operation.get_config() | kwargs
    if "function" in options:
        meaning = supported.KERAS_2_OPERATIONS[options["function"]]
    else:
        meaning = supported.KERAS_3_OPERATIONS[type(operation).__name__][1]
    operands = [*args, *(kwargs[key] for key in _OPERAND_KEYWORDS if key in kwargs)]
    added: str | Channel | None = None
    match meaning, operands:
        case "Add" | "Subtract" | "Multiply", [str(), str()]:
            added = draft.add(name, meaning, operands)
        case "Add" | "Subtract" | "Multiply" | "Divide", [left, right]:
            added = _add_arithmetic(draft, name, meaning, left, right)
        case "Concatenate", [[*sources]] if all(isinstance(source, str) for source in sources):
            added = draft.add(name, meaning, sources, axis=options["axis"])
        case "GetItem", [str(source), [*key]]:
            added = _add_indexing(draft, name, source, key)
        case "Stack", [[Channel(source), *_] as channels] if options["axis"] == -1:
            if all(isinstance(channel, Channel) and channel.source == source for channel in channels):
                added = _add_channel_order(draft, name, source, [channel.index for channel in channels])
        case "Mean", [str(source)]:
            added = _add_mean(draft, name, source, options)
        case "Softmax", [str(source)]:
            added = draft.add(name, meaning, [source], axis=options.get("axis") or -1)
        case "ReLU", [str(source)]:
            added = draft.add(name, meaning, [source], **{key: options[key] for key in supported.LAYERS[meaning]})
        case _, [str(source)] if meaning in supported.ACTIVATIONS:
            added = add_activation(draft, name, meaning, source)
    if added is None:
        raise InputError(f"operation {name!r} ({meaning}) is not supported in this form. Use a stock layer instead.")
    return added


def _add_arithmetic(draft: Draft, name: str, meaning: str, left: Any, right: Any) -> str | None:
    source, other = (left, right) if isinstance(left, str) else (right, left)
    if not isinstance(source, str) or isinstance(other, str | Channel):
        return None
    constant = np.asarray(other, np.float64)
    while constant.shape[:1] == (1,):
        constant = constant[0]
    scale: np.ndarray | float
    offset: np.ndarray | float
    match meaning, source is left:
        case "Add", _:
            scale, offset = 1.0, constant
        case "Subtract", True:
            scale, offset = 1.0, -constant
        case "Subtract", False:
            scale, offset = -1.0, constant
        case "Multiply", _:
            scale, offset = constant, 0.0
        case "Divide", True:
            scale, offset = 1 / constant, 0.0
        case _:
            return None
    return draft.add(name, "Rescaling", [source], scale=scale, offset=offset)


def _add_indexing(draft: Draft, name: str, source: str, key: list[Any]) -> str | Channel | None:
    # Keras 2 holds a slice as a dict.
    *leading, last = (
        slice(item["start"], item["stop"], item["step"]) if isinstance(item, dict) else item for item in key
    )
    shape = draft.shapes[source]
    if leading not in ([Ellipsis], [slice(None)] * len(shape)):
        return None
    if isinstance(last, slice):
        return _add_channel_order(draft, name, source, list(range(shape[-1]))[last])
    return Channel(source, last) if isinstance(last, int) else None


def _add_channel_order(draft: Draft, name: str, source: str, order: list[int]) -> str:
    """No stock layer turns RGB into BGR, but a pointwise convolution does."""
    *sides, channels = draft.shapes[source]
    kernel = np.eye(channels, dtype=np.float32)[:, order].reshape(*[1] * len(sides), channels, -1)
    if not sides:
        return draft.add(name, "Dense", [source], [kernel], units=len(order), use_bias=False)
    config = {"filters": len(order), "kernel_size": [1] * len(sides), "use_bias": False}
    return draft.add(name, f"Conv{len(sides)}D", [source], [kernel], **config)


def _add_mean(draft: Draft, name: str, source: str, options: dict[str, Any]) -> str | None:
    sides = len(draft.shapes[source]) - 1
    axes = sorted(axis % (sides + 2) for axis in np.ravel(options.get("axis") or 0))
    if axes != list(range(1, sides + 1)):
        return None
    return draft.add(name, f"GlobalAveragePooling{sides}D", [source], keepdims=options.get("keepdims", False))
