"""Checks that a flattened graph computes what the user's model does."""

from typing import Any

import keras
import numpy as np

from qlsearch.errors import InputError
from qlsearch.graph.graph import Graph, Weights
from qlsearch.networks.keras_file.logits import Ending
from qlsearch.networks.model import build_model

# Standardised values, scaled pixels, raw pixels and dBm: in the wrong range a softmax saturates and hides mistakes.
_INPUT_RANGES = ((-2, 2), (0, 1), (0, 255), (-105, 0))
_TOLERANCE = 1e-3


def check_agreement(original: Any, graph: Graph, weights: Weights, ending: Ending) -> None:
    random = np.random.default_rng(0)
    inputs = np.stack([random.uniform(*limits, graph.input_shape) for limits in _INPUT_RANGES]).astype(np.float32)
    expected = np.asarray(keras.tree.flatten(original(inputs, training=False))[0])
    if not np.isfinite(expected).all():
        raise InputError("it gives NaN or infinity on ordinary input. Check that its training did not diverge.")
    logits = np.asarray(build_model(graph, weights)(inputs, training=False))
    scores = logits[:, 1:] - logits[:, :1] if expected.shape[1] == 1 else logits
    found = np.asarray(keras.activations.get(ending)(keras.ops.convert_to_tensor(scores)))
    difference = np.abs(found - expected)
    # Rounding errors grow with the logits.
    if not (difference <= _TOLERANCE * np.maximum(1, np.abs(logits).max(axis=1, keepdims=True) / 10)).all():
        raise InputError(
            f"its outputs differ by up to {difference.max():.2g} from those of its layers run in inference mode. "
            "If it calls a layer with `training=True`, remove that. Otherwise this is a fault in qlsearch."
        )
