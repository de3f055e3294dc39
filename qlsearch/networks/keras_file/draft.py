"""A graph and its weights, collected layer by layer."""

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from qlsearch.graph.graph import INPUT, Graph, Layer, Shape, Weights


class Draft:
    def __init__(self, input_shape: Shape) -> None:
        self.shapes = {INPUT: input_shape}
        self.layers: list[Layer] = []
        self.weights: Weights = {}

    def add(
        self, name: str, kind: str, inputs: Sequence[str], weights: Sequence[np.ndarray] = (), **config: Any
    ) -> str:
        """Returns the name that the layer got: legal in both versions of Keras, and unique."""
        stem = re.sub(r"[^A-Za-z0-9_.-]", "_", name).lstrip("_-") or kind.lower()
        candidates = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        name = next(candidate for candidate in candidates if candidate not in self.shapes)
        config = json.loads(json.dumps(config, default=lambda array: np.asarray(array).tolist()))
        shapes = [(None, *self.shapes[source]) for source in inputs]
        layer = getattr(keras.layers, kind)(name=name, **config)
        self.shapes[name] = tuple(layer.compute_output_shape(shapes if len(shapes) > 1 else shapes[0]))[1:]
        self.layers.append(Layer(name=name, kind=kind, config=config, inputs=tuple(inputs), shape=self.shapes[name]))
        if weights:
            self.weights[name] = list(weights)
        return name

    def graph(self, output: str) -> Graph:
        return Graph(input_shape=self.shapes[INPUT], layers=tuple(self.layers)).between(INPUT, output)
