"""Fixes a feed's path inside the file, for tools that fill every input with random values."""

import hashlib
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from qlsearch.runtime.runner import Feed
from qlsearch.values import digest


def baked(model: bytes, feed: Feed) -> bytes:
    """The same file with `input` as its only input. The feed's other values become constants."""
    controls = _controls(feed)
    if not controls:
        return model
    content: Any = flatbuffer_utils.convert_bytearray_to_object(model)  # the schema types every field as optional
    graph = content.subgraphs[0]
    indices = {graph.tensors[index].name.decode(): int(index) for index in graph.inputs}
    for name, value in controls.items():
        tensor = graph.tensors[indices.pop(name)]
        values = np.broadcast_to(value, tensor.shape).astype(flatbuffer_utils.type_to_name(tensor.type).lower())
        tensor.buffer = len(content.buffers)
        content.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
    graph.inputs = list(indices.values())
    for signature in content.signatureDefs or ():
        signature.inputs = [entry for entry in signature.inputs if entry.tensorIndex in graph.inputs]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(content))


def baked_name(model: bytes, feed: Feed) -> str:
    """A file name that is the same wherever the model and the forced path are, whatever the feed's `input`."""
    controls = {name: np.asarray(value, np.float32).ravel().tolist() for name, value in _controls(feed).items()}
    return f"{digest(hashlib.sha256(model).hexdigest(), controls)}.tflite"


def _controls(feed: Feed) -> Feed:
    return {name: value for name, value in feed.items() if name != "input"}
