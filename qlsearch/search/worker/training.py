"""Trains one member of a blueprint, in steps that are each cached."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from qlsearch.bundle.running import RowRunner
from qlsearch.convert.stage import convert_stage
from qlsearch.data.dataset import Dataset
from qlsearch.data.examples import Examples, Pair
from qlsearch.graph.channels import narrowed, pruned
from qlsearch.graph.graph import INPUT, Graph, Layer, Weights
from qlsearch.networks.fit import Batches, fit
from qlsearch.networks.model import has_gpu, predictor
from qlsearch.search.blueprint import Blueprint, Member
from qlsearch.search.store import Store
from qlsearch.values import digest

FEATURE_CACHE_BYTES = 500_000_000  # past this, frozen features are computed again on each pass
TAUGHT_EXAMPLES = 400_000  # the teacher labels about this many augmented examples, once, for every student
TEACHER_SHARE, TEACHER_TEMPERATURE = 0.8, 1.5
FINE_TUNING_RATE = 0.3  # of the learning rate, for weights that were trained some other way
TECHNIQUE_RATE = 0.05
REFIT_SHARE = 0.4  # of the last round's examples


@dataclass(frozen=True)
class Learned:
    """A member's graph, and the keys of its weights."""

    graph: Graph
    trunk: str
    heads: tuple[str, ...] = ()  # empty after joint training, which leaves them in `trunk`


class Trainer:
    def __init__(
        self, store: Store, dataset: Dataset, blueprint: Blueprint, member: Member, rows: int, seed: int
    ) -> None:
        self.store, self.member, self.seed, self.rate = store, member, seed, blueprint.learning_rate
        self.teacher, self.muon = blueprint.teacher, blueprint.muon
        self.examples = Examples(dataset, store.targets(blueprint.targets), member.lesson, rows, seed)
        self.stream_key = digest(dataset.summary.key, rows, seed, member.lesson.augmentation)
        self.key = digest(self.stream_key, blueprint.targets, member.lesson, self.teacher, self.rate, self.muon)
        is_augmented = member.lesson.augmentation != "none"
        taught_views = math.ceil(TAUGHT_EXAMPLES / rows) if is_augmented else 1
        self.views = taught_views if self.teacher else None

    def backbone(self) -> Learned:
        member, graph = self.member, self.member.graph
        key = member.start.weights if member.start else None
        if member.start and member.start_keep < 1:
            key = self._pruned(Learned(member.start.graph, member.start.weights), member.start_keep).trunk
        for round_, examples in enumerate(member.schedule):
            key = self._fitted(graph, key, examples, FINE_TUNING_RATE if member.start else 1, round_)
        assert key is not None
        learned = Learned(graph, key)
        if member.keep < 1:
            learned = self._pruned(learned, member.keep)
            learned = replace(learned, trunk=self._fitted(learned.graph, learned.trunk, member.extra_examples, 0.5))
        return learned

    def refitted(self, learned: Learned) -> Learned:
        """Goes on from the search's backbone, with this trainer's rows."""
        examples = round(max(self.member.schedule) * REFIT_SHARE)
        return replace(learned, trunk=self._fitted(learned.graph, learned.trunk, examples, 0.5))

    def finished(self, learned: Learned, earlier: Learned | None = None) -> Learned:
        """With its technique applied and its heads trained, from `earlier`'s heads if there are any."""
        member = self.member
        if member.technique:
            learned = replace(learned, trunk=self._with_technique(learned))
        starts = earlier.heads if earlier and earlier.heads else (None,) * len(member.heads)
        heads = tuple(self._head(learned, head, start) for head, start in zip(member.heads, starts, strict=True))
        learned = replace(learned, heads=heads)
        return self._jointly(learned) if member.joint and heads else learned

    def _cached(self, train: Callable[[], Weights], *depends_on: object) -> str:
        return self.store.ensure_weights(digest(self.key, *depends_on), train)

    def _steps(self, examples: int) -> int:
        return math.ceil(examples / self.examples.batch)

    def _fit(self, graph: Graph, weights: Weights, batches: Batches, examples: int, rate: float, *ends: str) -> Weights:
        steps, rate = self._steps(examples), self.rate * rate
        return fit(
            graph, weights, batches, steps=steps, learning_rate=rate, muon=self.muon, seed=self.seed, outputs=ends
        )

    def _batches(self, round_: int = 0) -> Batches:
        return self.examples.batches(self._chunk, 10_007 * round_, self.views)

    def _fitted(self, graph: Graph, start: str | None, examples: int, rate: float, round_: int = 0) -> str:
        def train() -> Weights:
            return self._fit(graph, self.store.weights(start), self._batches(round_), examples, rate)

        return self._cached(train, "fit", graph, start, examples, rate, round_)

    def _pruned(self, learned: Learned, keep: float) -> Learned:
        key = digest("prune", learned.trunk, keep)
        self.store.ensure_weights(key, lambda: pruned(learned.graph, self.store.weights(learned.trunk), keep)[1])
        return Learned(narrowed(learned.graph, keep), key)

    def _with_technique(self, learned: Learned) -> str:
        def train() -> Weights:
            from qlsearch.compress.tfmot import fine_tune  # loads a second Keras

            assert self.member.technique
            weights, steps = self.store.weights(learned.trunk), self._steps(self.member.extra_examples)
            return fine_tune(
                learned.graph, weights, self.member.technique, self._batches(), steps, self.rate * TECHNIQUE_RATE
            )

        return self._cached(train, learned.trunk, self.member.technique, self.member.extra_examples)

    def _head(self, learned: Learned, head: tuple[Layer, ...], start: str | None) -> str:
        examples = round(self.member.extra_examples * (REFIT_SHARE if start else 1))

        def train() -> Weights:
            whole = learned.graph.extended(head)
            # Pooling has no weights, so it counts as frozen too, and the features to cache are that much smaller.
            frozen = next(layer for layer in head if "Pooling" not in layer.kind).inputs[0]
            batches = self._frozen_features(whole.between(INPUT, frozen), self.store.weights(learned.trunk))
            return self._fit(whole.between(frozen, whole.output), self.store.weights(start), batches, examples, 1)

        return self._cached(train, "head", learned.trunk, head, start, examples)

    def _frozen_features(self, trunk: Graph, weights: Weights) -> Batches:
        features_of = predictor(trunk, weights, self.examples.batch)
        views = self.views or (1 if self.member.lesson.augmentation == "none" else None)
        cache: dict[tuple[int, int], Pair] = {}

        def chunk(view: int, index: int) -> Pair:
            if (view, index) in cache:
                return cache[view, index]
            inputs, wanted = self._chunk(view, index)
            features = features_of(inputs)
            if views and (len(cache) + 1) * (features.nbytes + wanted.nbytes) <= FEATURE_CACHE_BYTES:
                cache[view, index] = features, wanted
            return features, wanted

        return self.examples.batches(chunk, 0, views)

    def _jointly(self, learned: Learned) -> Learned:
        def train() -> Weights:
            graph = learned.graph.extended(layer for head in self.member.heads for layer in head)
            ends = (learned.graph.output, *(head[-1].name for head in self.member.heads))
            weights = self.store.weights(learned.trunk, *learned.heads)
            return self._fit(graph, weights, self._batches(), self.member.extra_examples, FINE_TUNING_RATE, *ends)

        return Learned(learned.graph, self._cached(train, "joint", learned.trunk, learned.heads))

    def _chunk(self, view: int, index: int) -> Pair:
        inputs, wanted = self.examples.chunk(view, index)
        if self.teacher is None:
            return inputs, wanted
        key = digest("taught", self.stream_key, self.teacher.weights, view, index)
        logits = self.store.arrays(key, lambda: {"logits": self._teacher_logits(inputs)})["logits"]
        taught = softmax(logits / TEACHER_TEMPERATURE, axis=1)
        return inputs, TEACHER_SHARE * taught + (1 - TEACHER_SHARE) * wanted

    @cached_property
    def _teacher_logits(self) -> Callable[[np.ndarray], np.ndarray]:
        """Through LiteRT with int8 weights, which on a CPU is several times faster than TensorFlow."""
        assert self.teacher
        graph, weights = self.teacher.graph, self.store.weights(self.teacher.weights)
        if has_gpu():
            return predictor(graph, weights, self.examples.batch)
        run = RowRunner(convert_stage(graph, weights, "dynamic"))
        return lambda inputs: next(iter(run(inputs).values()))
