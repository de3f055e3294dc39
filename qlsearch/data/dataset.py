"""Split data as the search stores it: rows in the order train, rank, confirm, test."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from qlsearch.data.targets import Targets, Truth
from qlsearch.data.tasks import Task, task_of
from qlsearch.graph.graph import Shape
from qlsearch.values import Frozen

Target = Literal["position", "zone", "label"]


class DataSummary(Frozen):
    """All that a study needs to know of its data without opening it."""

    key: str
    name: str
    simulated: bool
    input_shape: Shape
    input_means: tuple[float, ...]  # by channel, over the training rows; not for surveys
    input_deviations: tuple[float, ...]
    features: tuple[str, ...] | None
    targets: Targets  # for localization, without classes: each network brings its own places
    contexts: tuple[str, ...]
    reading: dict[str, Any]
    target: Target | None
    notes: tuple[str, ...]
    held_out: str  # what a group is
    part_sizes: tuple[int, int, int, int]
    final_rows: int  # the leading rows that the exported model learns from

    @property
    def is_survey(self) -> bool:
        return self.features is not None

    @property
    def task(self) -> Task:
        return task_of(self.targets)

    @property
    def is_refitted(self) -> bool:
        return self.final_rows > self.part_sizes[0]

    @property
    def tests_final_model(self) -> bool:
        """Whether the exported model has stayed clear of the test part."""
        return self.final_rows <= self.test.start

    @property
    def train(self) -> slice:
        return self._parts(0, 1)

    @property
    def rank(self) -> slice:
        """The half of calibration on which networks and thresholds are chosen."""
        return self._parts(1, 2)

    @property
    def confirm(self) -> slice:
        """The half of calibration that only tests the recommendation."""
        return self._parts(2, 3)

    @property
    def calibration(self) -> slice:
        return self._parts(1, 3)

    @property
    def test(self) -> slice:
        return self._parts(3, 4)

    def _parts(self, first: int, end: int) -> slice:
        return slice(sum(self.part_sizes[:first]), sum(self.part_sizes[:end]))


@dataclass(frozen=True)
class Dataset:
    summary: DataSummary
    folder: Path

    @property
    def files(self) -> tuple[Path, Path]:
        return self.folder / "inputs.npy", self.folder / "truth.npz"

    @cached_property
    def inputs(self) -> np.ndarray:
        """Mapped, so that data larger than memory streams."""
        return np.asarray(np.load(self.files[0], mmap_mode="r"))

    @cached_property
    def truth(self) -> Truth:
        return Truth(self._columns["labels"], self._columns["positions"], self._columns["zones"])

    @property
    def groups(self) -> np.ndarray:
        return self._columns["groups"]

    @property
    def contexts(self) -> np.ndarray:
        """By row, an index into the summary's `contexts`; UNKNOWN where the row has none."""
        return self._columns["contexts"]

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        with np.load(self.files[1]) as columns:
            return dict(columns)
