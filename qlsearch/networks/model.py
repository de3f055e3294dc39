"""Between a graph with its weights and a live Keras model."""

from collections.abc import Sequence
from types import ModuleType

import keras

from qlsearch.graph.graph import INPUT, Graph, Weights


def build_model(
    graph: Graph,
    weights: Weights,
    *,
    outputs: Sequence[str] = (),
    batch_size: int | None = None,
    library: ModuleType = keras,
) -> keras.Model:
    """Layers without an entry in `weights` start fresh. `library` may be `tf_keras`, which tfmot needs."""
    tensors = {INPUT: library.Input(graph.input_shape, batch_size=batch_size, name=INPUT)}
    for layer in graph.layers:
        built = getattr(library.layers, layer.kind)(name=layer.name, **layer.config)
        inputs = [tensors[name] for name in layer.inputs]
        tensors[layer.name] = built(inputs if len(inputs) > 1 else inputs[0])
        if layer.name in weights:
            built.set_weights(weights[layer.name])
    ends = [tensors[name] for name in outputs or [graph.output]]
    return library.Model(tensors[INPUT], ends if len(ends) > 1 else ends[0])


def weights_of(model: keras.Model) -> Weights:
    return {layer.name: layer.get_weights() for layer in model.layers if layer.weights}
