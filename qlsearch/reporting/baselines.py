"""QuickLoc's classical baselines for a survey, through scikit-learn, on the study's own split."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from qlsearch.data.dataset import Dataset, DataSummary
from qlsearch.policy.outcomes import Arrays
from qlsearch.search.neighbours import NEIGHBOUR_COUNTS, Baseline, learning_rows, scored, voted
from qlsearch.search.store import Store
from qlsearch.values import Frozen, digest

MOST_NEIGHBOUR_ROWS = 50_000
MOST_SUPPORT_ROWS = 4_000  # fitting grows faster than the square of this
MOST_SUPPORT_CLASSES = 500  # there is a machine for every pair
_MOST_RANKING_ROWS = 1_000
# C, and gamma in units of scikit-learn's "scale"
_MACHINES = tuple(product((1.0, 10.0), (1.0, 0.3, 0.1)))
_TUBE = 0.01  # of the site's standard deviation; scikit-learn's 0.1 would ignore errors of many metres on a campus
_BLOCK_ROWS = 2_048

Model = Callable[[Dataset, np.ndarray, np.ndarray, Any], Arrays]  # rows to learn, rows to answer, and one setting


class Classical(Frozen):
    baselines: tuple[Baseline, ...] = ()
    notes: tuple[str, ...] = ()


def classical_baselines(store: Store, data: DataSummary) -> Classical:
    if not data.is_survey:
        return Classical()
    key = digest("classical", data.key, _MACHINES, MOST_NEIGHBOUR_ROWS, MOST_SUPPORT_ROWS, MOST_SUPPORT_CLASSES)
    return Classical.model_validate_json(store.note(key, lambda: _fitted(store.dataset(data)).model_dump_json()))


def _fitted(dataset: Dataset) -> Classical:
    data, notes = dataset.summary, list[str]()
    tuned = partial(_tuned, dataset, notes)
    counts = [count for count in NEIGHBOUR_COUNTS if count <= data.train.stop]
    baselines = [tuned("Euclidean {}-NN", _neighbours, counts, MOST_NEIGHBOUR_ROWS)]
    if len(data.targets.classes) > MOST_SUPPORT_CLASSES:
        notes.append(f"The SVM is left out: it would take too long with over {MOST_SUPPORT_CLASSES} classes.")
    else:
        name = "SVM" if data.targets.origin is None else "SVR"
        baselines.append(tuned(name + " (C={0[0]:g}, gamma={0[1]:g}x)", _support_vectors, _MACHINES, MOST_SUPPORT_ROWS))
    return Classical(baselines=tuple(baselines), notes=tuple(notes))


def _tuned(dataset: Dataset, notes: list[str], name: str, model: Model, settings: Sequence[Any], most: int) -> Baseline:
    """The setting is chosen on calibration, and the model then learns from the rows that the networks did."""
    data = dataset.summary
    train, ranking = _sample(data.train, most), _sample(data.rank, _MOST_RANKING_ROWS)
    best = min(
        settings,
        key=lambda value: data.task.search_errors(model(dataset, train, ranking, value), dataset.truth[ranking]).mean(),
    )
    if (available := learning_rows(data).stop) > most:
        notes.append(f"{name.format(best)} learnt from a random {most:,} of the {available:,} scans, to save time.")
    tested = np.arange(data.test.start, data.test.stop)
    return scored(name.format(best), model(dataset, _sample(learning_rows(data), most), tested, best), dataset)


def _sample(part: slice, most: int) -> np.ndarray:
    rows = np.arange(part.start or 0, part.stop)
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _neighbours(dataset: Dataset, known: np.ndarray, asked: np.ndarray, count: int) -> Arrays:
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(dataset.inputs[known])
    nearest = known[index.kneighbors(dataset.inputs[asked], return_distance=False)]
    return voted(dataset.truth[nearest], bool(dataset.summary.targets.zones))


def _support_vectors(dataset: Dataset, known: np.ndarray, asked: np.ndarray, setting: tuple[float, float]) -> Arrays:
    """A regression for each coordinate, and a classifier for the zone or the label."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.dummy import DummyClassifier
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC, SVR

    penalty, sharpness = setting
    targets, truth, scans = dataset.summary.targets, dataset.truth[known], dataset.inputs[known].astype(float)
    # The kernel comes from one matrix product, which is many times faster than libsvm's own loop over the APs.
    kernel = partial(rbf_kernel, Y=scans, gamma=sharpness / (scans.var(axis=0).sum() or 1))
    similarities = kernel(scans)

    def classifier(labels: np.ndarray) -> Any:
        return (SVC(kernel="precomputed", C=penalty) if np.ptp(labels) else DummyClassifier()).fit(similarities, labels)

    models = {"zone": classifier(truth.zones)} if targets.zones else {}
    if targets.origin is None:
        models["best"] = classifier(truth.labels)
    else:
        each_axis = MultiOutputRegressor(SVR(kernel="precomputed", C=penalty, epsilon=_TUBE))
        regression = TransformedTargetRegressor(each_axis, transformer=StandardScaler())
        models["position"] = regression.fit(similarities, truth.positions)
    blocks = (kernel(dataset.inputs[asked[start : start + _BLOCK_ROWS]]) for start in range(0, len(asked), _BLOCK_ROWS))
    answers = [{name: model.predict(block) for name, model in models.items()} for block in blocks]
    return {name: np.concatenate([block[name] for block in answers]) for name in models}
