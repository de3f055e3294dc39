"""Converts one stage, alone, to a LiteRT file that takes and gives float32."""

import numpy as np
import tensorflow as tf

from qlsearch.graph.graph import Graph, Weights
from qlsearch.graph.precision import Precision
from qlsearch.networks.model import build_model


def convert_stage(graph: Graph, weights: Weights, precision: Precision, samples: np.ndarray | None = None) -> bytes:
    """`samples` are typical inputs of the stage, from which int8 takes its ranges."""
    model = build_model(graph, weights, batch_size=1)
    function = tf.function(lambda input: model(input, training=False), autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec((1, *graph.input_shape), name="input"))
    # Without an object to track, the converter freezes the graph in memory and skips a slow SavedModel round trip.
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete])
    if precision != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if precision == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if precision == "int8":
        assert samples is not None
        converter.representative_dataset = lambda: ([row[None].astype(np.float32)] for row in samples)
    return bytes(converter.convert())
