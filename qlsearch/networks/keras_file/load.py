"""From a user's Keras file to a graph that ends in logits."""

import importlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qlsearch.errors import InputError
from qlsearch.graph.folding import fold_batch_norm
from qlsearch.graph.graph import INPUT, Graph, Weights
from qlsearch.networks.keras_file.agreement import check_agreement
from qlsearch.networks.keras_file.contents import Contents, unpack
from qlsearch.networks.keras_file.flattening import flatten
from qlsearch.networks.keras_file.logits import ending_in_logits
from qlsearch.networks.keras_file.screening import screened

_FIXED_SCALING = {"Rescaling", "Normalization", "UnitNormalization"}
_LONGEST_CAUSE = 200  # Keras's errors can quote the whole config


def load_classifier(path: Path) -> tuple[Graph, Weights]:
    """Reads a `.keras` or `.h5` file from Keras 2 or 3. Raises `InputError` if it can't be used."""
    try:
        with tempfile.TemporaryDirectory() as scratch, _reporting_damage():
            contents = unpack(path, Path(scratch))
            model = _restore(contents)
        graph, weights = fold_batch_norm(*flatten(model, is_keras_2=contents.is_keras_2))
        graph, weights, ending = ending_in_logits(graph, weights, contents.loss)
        check_agreement(model, graph, weights, ending)
    except InputError as error:
        raise InputError(f"Can't use the model {path}: {error}") from error
    return graph.model_copy(update={"prepared_at": _end_of_preparation(graph)}), weights


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """zipfile, h5py and Keras raise all kinds of errors on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:_LONGEST_CAUSE]}"
        raise InputError(f"it is damaged, or Keras can't read it ({cause}). Copy or save it again.") from error


def _restore(contents: Contents) -> Any:
    config = screened(contents.config, is_keras_2=contents.is_keras_2)
    library = importlib.import_module("tf_keras" if contents.is_keras_2 else "keras")
    model = library.models.model_from_json(json.dumps(config))
    _check_interface(model)
    model.load_weights(str(contents.weights_file))
    for layer in model._flatten_layers():
        if isinstance(layer, library.layers.Normalization):
            layer.finalize_state()  # from `.h5`, Keras 3 loads the statistics of a nested one but doesn't apply them
    return model


def _check_interface(model: Any) -> None:
    inputs = getattr(model, "inputs", None)
    for role, tensors in (("inputs", inputs), ("outputs", inputs and model.outputs)):
        if tensors and len(tensors) > 1:
            raise InputError(f"it has {len(tensors)} {role}, and qlsearch needs one. Save a model with only one.")
    shape = tuple(inputs[0].shape)[1:] if inputs else ()
    if not shape or None in shape:
        raise InputError(f"its input size is unknown: {shape}. Rebuild it on a `keras.Input` with every size given.")


def _end_of_preparation(graph: Graph) -> str:
    """Raw table values, such as dBm beside a marker for 'not heard', lose too much in 8 bits. Pixels lose nothing."""
    if len(graph.input_shape) > 1:
        return INPUT
    end = INPUT
    for layer in graph.layers:
        readers = [reader for reader in graph.layers if end in reader.inputs]
        if layer.kind not in _FIXED_SCALING or readers != [layer]:
            break
        end = layer.name
    return end
