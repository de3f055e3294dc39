"""The figure to beat on a survey: k-NN with the Sorensen distance on powed signals (Torres-Sospedra et al., 2015)."""

import numpy as np

from qlsearch.data.dataset import Dataset, DataSummary
from qlsearch.data.targets import Truth
from qlsearch.data.tasks import zone_rate
from qlsearch.policy.outcomes import Arrays
from qlsearch.search.store import Store
from qlsearch.values import Frozen, digest

NEIGHBOUR_COUNTS = (1, 3, 5, 9, 13, 21)
_FLOOR_DBM = -105.0
_MOST_RANKING_ROWS = 2000
_BLOCK_ROWS = 8192


class Baseline(Frozen):
    name: str
    test_error: float
    test_zone_rate: float | None


def powed(scans: np.ndarray) -> np.ndarray:
    return np.asarray((np.maximum(scans - np.float32(_FLOOR_DBM), 0) / np.float32(-_FLOOR_DBM)) ** np.float32(np.e))


class SorensenIndex:
    """The distance is 1 - 2 sum(min(a, b)) / sum(a + b), so only the scans that share an AP need any work."""

    def __init__(self, scans: np.ndarray) -> None:
        from scipy import sparse

        blocks = [sparse.csr_array(powed(scans[i : i + _BLOCK_ROWS])) for i in range(0, len(scans), _BLOCK_ROWS)]
        by_ap = sparse.vstack(blocks).tocsc()
        self.totals = by_ap.sum(axis=1) + 1e-12
        self.rows, self.values = (np.split(column, by_ap.indptr[1:-1]) for column in (by_ap.indices, by_ap.data))

    def nearest(self, scan: np.ndarray, count: int) -> np.ndarray:
        """Rows, nearest first."""
        own = powed(scan)
        heard = np.flatnonzero(own).tolist() or [0]
        least = np.concatenate([np.minimum(self.values[ap], own[ap]) for ap in heard])
        shared = np.bincount(np.concatenate([self.rows[ap] for ap in heard]), least, len(self.totals))
        rows = np.flatnonzero(shared) if np.count_nonzero(shared) >= count else np.arange(len(shared))
        distances = -shared[rows] / (self.totals[rows] + own.sum())
        nearest = np.argpartition(distances, count - 1)[:count]
        return np.asarray(rows[nearest[distances[nearest].argsort()]])


def voted(neighbours: Truth, has_zones: bool) -> Arrays:
    """From truth of shape (rows, k): the commonest label and zone, and the centroid of the neighbours in that zone."""

    def commonest(values: np.ndarray) -> np.ndarray:
        votes = (values[:, :, None] == values[:, None]).sum(axis=2)
        return np.asarray(values[np.arange(len(values)), votes.argmax(axis=1)])

    zone = commonest(neighbours.zones)
    in_zone = (neighbours.zones == zone[:, None])[..., None]
    answers = {
        "best": commonest(neighbours.labels),
        "position": (neighbours.positions * in_zone).sum(1) / in_zone.sum(1),
    }
    return answers | ({"zone": zone} if has_zones else {})


def learning_rows(data: DataSummary) -> slice:
    """The rows behind the networks' own test figures."""
    return slice(data.final_rows) if data.tests_final_model else data.train


def scored(name: str, answers: Arrays, dataset: Dataset) -> Baseline:
    truth = dataset.truth[dataset.summary.test]
    error = float(dataset.summary.task.errors(answers, truth).mean())
    return Baseline(name=name, test_error=error, test_zone_rate=zone_rate(answers, truth))


def sorensen_baseline(store: Store, data: DataSummary) -> Baseline | None:
    """With k chosen on calibration. None for data that is no survey."""
    if not data.is_survey:
        return None
    note = store.note(digest("sorensen", data.key), lambda: _sorensen(store.dataset(data)).model_dump_json())
    return Baseline.model_validate_json(note)


def _sorensen(dataset: Dataset) -> Baseline:
    data, truth, has_zones = dataset.summary, dataset.truth, bool(dataset.summary.targets.zones)

    def neighbours(known: slice, asked: slice, count: int) -> np.ndarray:
        index = SorensenIndex(dataset.inputs[known])
        return np.array([index.nearest(scan, count) for scan in dataset.inputs[asked]])

    counts = [count for count in NEIGHBOUR_COUNTS if count <= data.train.stop]
    ranking = slice(data.rank.start, data.rank.stop, data.part_sizes[1] // _MOST_RANKING_ROWS + 1)
    found = neighbours(data.train, ranking, counts[-1])
    k = min(counts, key=lambda k: data.task.search_errors(voted(truth[found[:, :k]], has_zones), truth[ranking]).mean())
    return scored(f"Sorensen {k}-NN", voted(truth[neighbours(learning_rows(data), data.test, k)], has_zones), dataset)
