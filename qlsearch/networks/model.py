"""Between a graph with its weights and a live Keras model."""

from collections.abc import Callable, Mapping, Sequence
from types import ModuleType

import keras
import numpy as np
import tensorflow as tf

from qlsearch.graph.graph import INPUT, Graph, Weights


def build_model(
    graph: Graph,
    weights: Weights,
    *,
    outputs: Sequence[str] = (),
    batch_size: int | None = None,
    library: ModuleType = keras,
    replaced: Mapping[str, type[keras.Layer]] | None = None,
) -> keras.Model:
    """Layers without an entry in `weights` start fresh. `library` may be `tf_keras`, which tfmot needs."""
    tensors = {INPUT: library.Input(graph.input_shape, batch_size=batch_size, name=INPUT)}
    for layer in graph.layers:
        kind = (replaced or {}).get(layer.kind) or getattr(library.layers, layer.kind)
        built = kind(name=layer.name, **layer.config)
        inputs = [tensors[name] for name in layer.inputs]
        tensors[layer.name] = built(inputs if len(inputs) > 1 else inputs[0])
        if layer.name in weights:
            built.set_weights(weights[layer.name])
    ends = [tensors[name] for name in outputs or [graph.output]]
    return library.Model(tensors[INPUT], ends if len(ends) > 1 else ends[0])


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def weights_of(model: keras.Model) -> Weights:
    return {layer.name: layer.get_weights() for layer in model.layers if layer.weights}


def predictor(graph: Graph, weights: Weights, batch: int = 32) -> Callable[[np.ndarray], np.ndarray]:
    """The graph's output for any number of rows, `batch` at a time."""
    if not graph.layers:
        return lambda inputs: inputs
    model = build_model(graph, weights)
    signature = [tf.TensorSpec((None, *graph.input_shape))]
    run = tf.function(lambda inputs: model(inputs, training=False), input_signature=signature, autograph=False)
    return lambda inputs: np.concatenate([run(inputs[start : start + batch]) for start in range(0, len(inputs), batch)])
