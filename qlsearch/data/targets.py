"""What a network's outputs mean, and the truth that they are scored against."""

from dataclasses import dataclass, fields

import numpy as np

from qlsearch.data.samples import Samples
from qlsearch.values import Frozen

UNKNOWN = -1  # a label or zone that the training data doesn't have


class Zone(Frozen):
    building: str | None = None
    floor: str | None = None

    def __str__(self) -> str:
        return "/".join(part for part in (self.building, self.floor) if part is not None)


class Targets(Frozen):
    classes: tuple[str, ...]
    places: tuple[tuple[float, float], ...] | None = None  # where each class is, relative to `origin`
    origin: tuple[float, float] | None = None  # float32 holds a UTM northing only to half a metre
    zones: tuple[Zone, ...] = ()
    class_zones: tuple[int, ...] = ()


@dataclass(frozen=True)
class Truth:
    """One entry per row. Without coordinates `positions` is zero, and without zones so is `zones`."""

    labels: np.ndarray
    positions: np.ndarray
    zones: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice) -> Truth:
        return Truth(*(getattr(self, field.name)[rows] for field in fields(self)))


def zones_in(samples: Samples) -> tuple[tuple[Zone, ...], np.ndarray]:
    """The buildings and floors that occur, and each row's index into them."""
    columns = {name: c for name, c in (("building", samples.buildings), ("floor", samples.floors)) if c is not None}
    if not columns:
        return (), np.zeros(len(samples), int)
    distinct, rows = np.unique(np.column_stack([c.astype(str) for c in columns.values()]), axis=0, return_inverse=True)
    return tuple(Zone(**dict(zip(columns, zone, strict=True))) for zone in distinct.tolist()), rows


def indices_of(values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    number = {name: index for index, name in enumerate(names)}
    return np.array([number.get(value, UNKNOWN) for value in values.tolist()], int)


def truth_of(samples: Samples, targets: Targets) -> Truth:
    """The samples' truth in the terms of `targets`."""
    labels, positions, zones = np.full(len(samples), UNKNOWN), np.zeros((len(samples), 2)), np.zeros(len(samples), int)
    if targets.origin is not None and samples.positions is not None:
        positions = samples.positions - targets.origin
    elif samples.labels is not None:
        labels = indices_of(samples.labels, targets.classes)
    if targets.zones:
        seen, rows = zones_in(samples)
        known = {zone: index for index, zone in enumerate(targets.zones)}
        zones = np.array([known.get(zone, UNKNOWN) for zone in seen or (Zone(),)])[rows]
    return Truth(labels, positions, zones)
