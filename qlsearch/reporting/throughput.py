"""A device's FLOPs per millisecond on planned networks, from files that are built without TensorFlow."""

import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qlsearch.bundle.builder import INT, ModelBuilder, Subgraph, Tensor
from qlsearch.bundle.running import announce_quietly
from qlsearch.cost.flops import flops
from qlsearch.devices.protocol import Device
from qlsearch.devices.timing import measure
from qlsearch.graph.graph import Graph, Layer, Shape
from qlsearch.runtime.points import timing_input


def throughput(device: Device, graph: Graph) -> float:
    announce_quietly()
    (timing,) = measure(device, untrained_file(graph), [{"input": timing_input(_planar(graph.input_shape), False)}])
    return flops(graph) / timing.ms


def untrained_file(graph: Graph) -> bytes:
    """The operators that a planned network converts to in float32. Its weights don't change its time."""
    builder = ModelBuilder()
    tensor = raw = builder.main.tensor((1, *_planar(graph.input_shape)))
    for layer in graph.layers:
        tensor = _emitted(builder.main, layer, tensor)
    return builder.finish({"input": raw}, {"logits": tensor})


def _planar(shape: Shape) -> Shape:
    """LiteRT runs a sensor window as an image of one row."""
    return (1, *shape) if len(shape) == 2 else shape


def _emitted(graph: Subgraph, layer: Layer, tensor: Tensor) -> Tensor:
    shape = (1, *_planar(layer.shape))

    def weights(*window: int) -> tuple[Tensor, Tensor]:
        kernel = np.full((shape[-1], *window), 1 / math.prod(window), np.float32)  # so that no value overflows
        return graph.constant(kernel), graph.constant(np.zeros(shape[-1]))

    if layer.kind.startswith("Conv"):
        window = (1, *layer.config["kernel_size"])[-2:]
        sliding = schema.Conv2DOptionsT(padding=schema.Padding.SAME, strideW=1, strideH=1)
        return graph.op("CONV_2D", tensor, *weights(*window, tensor.shape[-1]), shape=shape, options=sliding)
    if layer.kind.startswith("MaxPooling"):
        height, width = (1, *layer.config["pool_size"])[-2:]
        pooling = schema.Pool2DOptionsT(schema.Padding.VALID, width, height, width, height)
        return graph.op("MAX_POOL_2D", tensor, shape=shape, options=pooling)
    if layer.kind == "Flatten":
        return graph.op("RESHAPE", tensor, graph.constant(shape, INT), shape=shape)
    if layer.kind == "Dense":
        dense = schema.FullyConnectedOptionsT()
        return graph.op("FULLY_CONNECTED", tensor, *weights(tensor.shape[-1]), shape=shape, options=dense)
    return graph.op("ELU", tensor) if layer.config.get("activation") == "elu" else tensor  # the rest is fused
