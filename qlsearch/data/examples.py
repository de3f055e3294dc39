"""Training examples as a repeatable stream of chunks."""

import math
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from qlsearch.data.augment import AUGMENTATIONS, Augmentation, scans_between
from qlsearch.data.dataset import Dataset
from qlsearch.data.places import Points, soft_labels
from qlsearch.data.targets import UNKNOWN, Targets
from qlsearch.values import Frozen

Pair = tuple[np.ndarray, np.ndarray]  # inputs, and the probabilities wanted

BATCHES_PER_CHUNK = 8


class Lesson(Frozen):
    augmentation: Augmentation = "none"
    softness: float = 0.0
    classes: tuple[int, ...] | None = None  # a specialist learns only these
    contexts: tuple[tuple[int, ...], ...] | None = None  # a context model learns which of these holds the class
    contexts_from_data: bool = False  # or, where a row names its context, that


def batch_size(input_shape: tuple[int, ...]) -> int:
    return 128 if math.prod(input_shape) <= 64 * 64 * 3 else 32


class Examples:
    """A view is one shuffled, augmented pass. A chunk depends on its numbers alone, so work on it can be cached."""

    def __init__(self, dataset: Dataset, targets: Targets, lesson: Lesson, row_count: int, seed: int) -> None:
        self.inputs, self.lesson, self.seed, self.class_count = dataset.inputs, lesson, seed, len(targets.classes)
        self.contexts = dataset.contexts
        truth = dataset.truth[:row_count]
        if targets.places is None:
            self.classes, self.weights = truth.labels[:, None], np.ones((row_count, 1), np.float32)
        else:
            self.classes, self.weights = soft_labels(targets, truth, lesson.softness)
        usable = np.isin(self.classes[:, 0], lesson.classes or range(self.class_count))
        self.rows = np.flatnonzero(usable | (lesson.contexts is not None))  # a context model's own rows have no class
        self.batch = batch_size(dataset.summary.input_shape)
        self.chunk_count = math.ceil(len(self.rows) / (self.batch * BATCHES_PER_CHUNK))
        self._order: tuple[int, np.ndarray] = (-1, self.rows)
        is_mixed = targets.places is not None and lesson.augmentation == "scans"
        self._points = Points(truth, self.rows) if is_mixed else None

    def chunk(self, view: int, index: int) -> Pair:
        size, random = self.batch * BATCHES_PER_CHUNK, np.random.default_rng([self.seed, view, index])
        if self._points:  # people also stand between the surveyed points
            (rows, others), shares = self._points.pairs(size, random), random.random(size, np.float32) / 2
            inputs = scans_between(self.inputs[rows], self.inputs[others], shares, random)
            wanted = self._wanted((rows, 1 - shares), (others, shares))
        else:
            if self._order[0] != view:
                self._order = view, np.random.default_rng([self.seed, view]).permutation(self.rows)
            rows = self._order[1].take(range(index * size, (index + 1) * size), mode="wrap")
            inputs, wanted = self.inputs[rows], self._wanted((rows, np.ones(size, np.float32)))
        return AUGMENTATIONS[self.lesson.augmentation](inputs, random).astype(np.float32, copy=False), wanted

    def batches(self, chunk: Callable[[int, int], Pair], first_view: int, views: int | None) -> Iterator[Pair]:
        """Endless. With `views`, only that many different passes take turns."""
        for view in count(first_view):
            for index in range(self.chunk_count):
                inputs, wanted = chunk(view % views if views else view, index)
                yield from zip(np.split(inputs, BATCHES_PER_CHUNK), np.split(wanted, BATCHES_PER_CHUNK), strict=True)

    def typical_inputs(self, count: int) -> np.ndarray:
        rows = np.random.default_rng(self.seed).permutation(self.rows)[:count]
        return self.inputs[np.sort(rows)].astype(np.float32)

    def _wanted(self, *parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Each part is rows, and their shares in the examples."""
        rows = parts[0][0]
        wanted = np.zeros((len(rows), self.class_count), np.float32)
        for own, shares in parts:
            wanted[np.arange(len(rows))[:, None], self.classes[own]] += self.weights[own] * shares[:, None]
        if self.lesson.classes is not None:
            wanted = wanted[:, self.lesson.classes]
        if self.lesson.contexts is not None:
            wanted = np.column_stack([wanted[:, classes].sum(axis=1) for classes in self.lesson.contexts])
            is_named = self.lesson.contexts_from_data | (self.classes[rows, 0] == UNKNOWN)
            named = np.flatnonzero(is_named & (self.contexts[rows] != UNKNOWN))
            wanted[named] = np.eye(len(self.lesson.contexts))[self.contexts[rows[named]]]
        wanted /= wanted.sum(axis=1, keepdims=True)
        return wanted
