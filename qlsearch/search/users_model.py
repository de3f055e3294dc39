"""Brings in a user's Keras model, and checks that it fits the data before any time is spent on it."""

import hashlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from qlsearch.bundle.link import Linker
from qlsearch.bundle.running import run_rows
from qlsearch.data.dataset import Dataset, DataSummary
from qlsearch.data.samples import NOT_HEARD
from qlsearch.errors import InputError
from qlsearch.graph.graph import Graph
from qlsearch.graph.scaling import InputScaling, with_scaling
from qlsearch.search.blueprint import Trained
from qlsearch.search.stages import piece_key
from qlsearch.search.store import Store
from qlsearch.search.worker.client import Worker
from qlsearch.values import digest, validated

_ROWS = 400
_NEAR_CHANCE = 0.15  # of the way from always naming the commonest class to being always right
_CLEARLY_BETTER = 0.1
_IMAGENET = {"input_mean": "0.485,0.456,0.406", "input_deviation": "0.229,0.224,0.225"}


def imported(path: Path, store: Store, worker: Worker) -> Trained:
    """TensorFlow is loaded only the first time that a file is seen."""
    try:
        with path.open("rb") as file:
            key = digest("model", hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        raise InputError(f"Can't open the model {path}: {error.strerror}. Give a .keras or .h5 file.") from None
    if not store.has("weights", key):
        store.path("notes", key).unlink(missing_ok=True)
    text = store.note(key, lambda: worker.call("import_model", store, path.absolute(), key).model_dump_json())
    return Trained(graph=Graph.model_validate_json(text), weights=key)


def float_stages(pieces: list[Graph], model: Trained, store: Store, worker: Worker) -> list[str]:
    keys = [piece_key(piece, model.weights) for piece in pieces]
    if not all(store.has("stages", key) for key in keys):
        worker.call("convert_pieces", store, pieces, model.weights)
    return keys


def completed_scaling(scaling: InputScaling, data: DataSummary) -> InputScaling:
    """A survey's model most likely learnt from the file as it is, with the file's own mark for "not heard"."""
    marks = data.reading.get("missing", ())
    if scaling.input_missing is None and len(marks) == 1:
        return scaling.model_copy(update={"input_missing": marks[0]})
    return scaling


def fitted_to(model: Trained, dataset: Dataset, scaling: InputScaling, store: Store, worker: Worker) -> Trained:
    """With the scaling in front. Raises InputError if the model can't be the one that was meant for this data."""
    data = dataset.summary
    _check_shapes(model.graph, data)
    graph = with_scaling(model.graph, data.input_shape, scaling, NOT_HEARD if data.is_survey else None)

    def diagnose() -> str:
        stages = float_stages([model.graph], model, store, worker)
        file = Linker(store.stage, model.graph.input_shape, is_survey=False).logits_model(stages)
        rows = np.linspace(data.rank.start, data.rank.stop - 1, min(_ROWS, data.part_sizes[1])).astype(int)

        def guess(raw: np.ndarray) -> np.ndarray:
            return np.asarray(run_rows(file, raw.reshape(-1, *model.graph.input_shape))["logits"].argmax(axis=1))

        return _diagnosis(guess, dataset.inputs[rows].astype(np.float32), dataset.truth.labels[rows], scaling, data)

    if trouble := store.note(
        digest("diagnosis", model.weights, data.key, scaling.model_dump(exclude_unset=True)), diagnose
    ):
        raise InputError(trouble)
    return Trained(graph=graph, weights=model.weights)


def _check_shapes(graph: Graph, data: DataSummary) -> None:
    if math.prod(graph.input_shape) != math.prod(data.input_shape):
        raise InputError(
            f"The model takes {math.prod(graph.input_shape):,} values, and the data "
            f"has {math.prod(data.input_shape):,}. "
            "List the model's columns, in its order, with --features FILE."
        )
    if (outputs := graph.layers[-1].shape[-1]) != len(data.targets.classes):
        raise InputError(
            f"The model has {outputs:,} outputs, and the data has {len(data.targets.classes):,} classes. "
            "List the model's "
            f"classes, in its order, with --classes FILE{', or choose --target zone' if data.is_survey else ''}."
        )


def _diagnosis(
    guess: Callable[[np.ndarray], np.ndarray],
    raw: np.ndarray,
    labels: np.ndarray,
    scaling: InputScaling,
    data: DataSummary,
) -> str:
    """Empty if all is well."""

    def answers(own: InputScaling, values: np.ndarray = raw) -> np.ndarray:
        if own.input_missing is not None and data.is_survey:
            values = np.where(values > NOT_HEARD, values, own.input_missing)
        factor, offset = own.affine(values.shape[-1])
        return guess((values * factor + offset).astype(np.float32))

    given = answers(scaling)
    accuracy, chance = np.mean(given == labels), np.unique(labels, return_counts=True)[1].max() / len(labels)
    is_near_chance = bool(accuracy < min(chance + _NEAR_CHANCE * (1 - chance), 0.9))
    # A ReLU net often half works at the wrong scale, so a default scaling is questioned even above chance.
    is_default = scaling.model_fields_set <= {"input_missing"}
    if not is_near_chance and (not is_default or accuracy > 1 - _CLEARLY_BETTER):
        return ""
    causes = {
        "its input is scaled otherwise. With "
        + (" ".join(f"--{k.replace('_', '-')} {v}" for k, v in fix.items()) or "no scaling"): np.mean(
            answers(validated(InputScaling, **({"input_missing": scaling.input_missing} | fix))) == labels
        )
        for fix in _usual_scalings(data)
    }
    if data.input_shape[2:] == (3,):
        causes["it wants the other channel order. With another --channel-order"] = np.mean(
            answers(scaling, raw[..., ::-1]) == labels
        )
    causes["its classes are in another order. With the best order, given through --classes FILE,"] = _best_matching(
        given, labels
    )
    cause = max(causes, key=causes.__getitem__)
    score = f"Your model gets {accuracy:.0%} of {len(labels)} unseen inputs right"
    if causes[cause] > accuracy + _CLEARLY_BETTER:
        return f"{score}, most likely because {cause} it gets {causes[cause]:.0%}."
    advice = (
        "--input-scale, --input-mean, --input-deviation, --classes" + ", --input-missing, --features" * data.is_survey
    )
    return (
        f"{score}, and guessing gets {chance:.0%}. Check its input scaling and label order: {advice}." * is_near_chance
    )


def _usual_scalings(data: DataSummary) -> Iterator[dict[str, str]]:
    if data.is_survey:
        for missing in (100, 0, -100, -105, -110):
            yield {"input_missing": str(missing)}
            if missing < 0:
                yield {"input_missing": str(missing), "input_mean": str(missing), "input_deviation": str(-missing)}
        return
    yield from ({}, {"input_scale": "1/255"}, {"input_scale": "255"}, {"input_scale": "1/127.5", "input_mean": "1"})
    if data.input_shape[2:] == (3,):
        yield {"input_scale": "1/255"} | _IMAGENET
    own = {"input_mean": data.input_means, "input_deviation": data.input_deviations}
    yield {name: ",".join(f"{value:.4g}" for value in values) for name, values in own.items()}


def _best_matching(answers: np.ndarray, labels: np.ndarray) -> float:
    """The accuracy if the outputs are renamed, learnt on half the rows and scored on the others."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and most runs never get here

    (_, said), (_, true) = (np.unique(column, return_inverse=True) for column in (answers, labels))
    counts = np.zeros((max(said.max(), true.max()) + 1,) * 2)
    np.add.at(counts, (said[::2], true[::2]), 1)
    return float(np.mean(linear_sum_assignment(counts, maximize=True)[1][said[1::2]] == true[1::2]))
