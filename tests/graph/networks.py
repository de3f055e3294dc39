"""Small graphs for the tests of graph surgery."""

import numpy as np

from qlsearch.graph.graph import INPUT
from qlsearch.networks.keras_file.draft import Draft
from qlsearch.networks.model import build_model, weights_of


class Net(Draft):
    """Each layer reads the one before it, unless it is given `inputs`."""

    def then(self, name, kind, *inputs, **config):
        self.add(name, kind, inputs or [self.layers[-1].name if self.layers else INPUT], **config)
        return self

    def convolve(self, name, filters, *inputs, size=3, **config):
        return self.then(name, "Conv2D", *inputs, filters=filters, kernel_size=size, padding="same", **config)

    def done(self):
        return self.graph(self.layers[-1].name)


def resnet8():
    net = Net((8, 8, 3)).then("scale", "Rescaling", scale=1 / 255)
    net.convolve("stem", 16, use_bias=False).then("stem_norm", "BatchNormalization").then("out0", "ReLU")
    for block, (filters, strides) in enumerate([(16, 1), (32, 2), (64, 2)], start=1):
        shortcut = f"out{block - 1}"
        net.convolve(f"a{block}", filters, strides=strides).then(f"a{block}_norm", "BatchNormalization")
        net.then(f"a{block}_relu", "ReLU").convolve(f"b{block}", filters).then(f"b{block}_norm", "BatchNormalization")
        if strides > 1:
            net.convolve(f"shortcut{block}", filters, shortcut, size=1, strides=strides)
            shortcut = f"shortcut{block}"
        net.then(f"add{block}", "Add", f"b{block}_norm", shortcut).then(f"out{block}", "ReLU")
    return net.then("pool", "GlobalAveragePooling2D").then("logits", "Dense", units=10).done()


def random_weights(graph):
    """No vector is left at zero or one, where it would hide a mistake."""
    random = np.random.default_rng(0)

    def drawn(shape):
        if len(shape) == 1:
            return random.uniform(0.5, 1.5, shape)
        return random.normal(0, np.prod(shape[:-1]) ** -0.5, shape)

    fresh = weights_of(build_model(graph, {}))
    return {name: [drawn(array.shape).astype(np.float32) for array in arrays] for name, arrays in fresh.items()}


def outputs(graph, weights):
    inputs = np.random.default_rng(1).normal(size=(4, *graph.input_shape)).astype(np.float32)
    return np.asarray(build_model(graph, weights)(inputs))
