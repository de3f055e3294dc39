"""The places that a localization network chooses between, and labels softened over them."""

import numpy as np

from qlsearch.data.targets import Targets, Truth

_ZONES_APART = 1e7  # metres on a third axis, so that nothing in another zone is ever near
_SOFT_NEIGHBOURS = 16
_NEARBY_POINTS = 8


def in_space(positions: np.ndarray, zones: np.ndarray) -> np.ndarray:
    return np.column_stack([positions, zones * _ZONES_APART])


def spacing(points: np.ndarray) -> float:
    """The usual distance from one of these distinct points to the next."""
    distances = _nearest(points, points, 2)[0][:, 1]
    within_zone = distances[distances < _ZONES_APART]
    return float(np.median(within_zone)) if len(within_zone) else 1.0


def with_places(targets: Targets, truth: Truth, most: int) -> Targets:
    """One class for each surveyed point or, past `most`, for an even spread of them with one in every zone."""
    points = np.unique(in_space(truth.positions, truth.zones), axis=0)
    most = max(most, len(targets.zones), 2)
    if len(points) > most:
        # Farthest first, unlike k-means, keeps the site's edges, beyond which a centroid could never fall.
        chosen, distances = [0], np.full(len(points), np.inf)
        while len(chosen) < most:
            distances = np.minimum(distances, np.square(points - points[chosen[-1]]).sum(axis=1))
            chosen.append(int(distances.argmax()))
        points = points[chosen]
    points = points[np.lexsort(points.T)]
    zones = np.rint(points[:, 2] / _ZONES_APART).astype(int).tolist()
    places = [(round(x, 3), round(y, 3)) for x, y in points[:, :2].tolist()]
    prefixes = [f"{zone} " for zone in targets.zones] or [""]
    names = tuple(f"{prefixes[zone]}({x:g}, {y:g})" for zone, (x, y) in zip(zones, places, strict=True))
    class_zones = tuple(zones) if targets.zones else ()
    return targets.model_copy(update={"classes": names, "places": tuple(places), "class_zones": class_zones})


def soft_labels(targets: Targets, truth: Truth, softness: float) -> tuple[np.ndarray, np.ndarray]:
    """By row, the nearest classes and their weights: a Gaussian `softness` place spacings wide, or one-hot at 0."""
    assert targets.places is not None
    places = in_space(np.array(targets.places), np.array(targets.class_zones or [0] * len(targets.classes)))
    count = min(_SOFT_NEIGHBOURS, len(places)) if softness else 1
    distances, classes = _nearest(places, in_space(truth.positions, truth.zones), count)
    weights = np.exp((distances[:, :1] ** 2 - distances**2) / (2 * ((softness or 1) * spacing(places)) ** 2))
    return classes, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


class Points:
    """The surveyed points of some rows, for drawing scans by where they were taken."""

    def __init__(self, truth: Truth, rows: np.ndarray) -> None:
        points, point_of, self.counts = np.unique(
            in_space(truth.positions[rows], truth.zones[rows]), axis=0, return_inverse=True, return_counts=True
        )
        self.rows, self.starts = rows[point_of.argsort(kind="stable")], self.counts.cumsum() - self.counts
        distances, nearby = _nearest(points, points, min(_NEARBY_POINTS, len(points)))
        self.nearby = np.where(distances < _ZONES_APART, nearby, nearby[:, :1])

    def pairs(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Rows, and rows at or near their points. A point is as likely as any other, however often it was scanned."""
        own = random.integers(len(self.counts), size=count)
        points = np.stack([own, self.nearby[own, random.integers(self.nearby.shape[1], size=count)]])
        return np.asarray(self.rows[self.starts[points] + random.integers(self.counts[points])])


def _nearest(known: np.ndarray, asked: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree  # slow to load, and reading a study never gets here

    distances, rows = KDTree(known).query(asked, k=range(1, count + 1))
    return distances, rows
