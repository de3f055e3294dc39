"""What the worker can be asked to do."""

import math
from functools import partial
from pathlib import Path

import keras

from qlsearch.bundle.tree import Gate, Leaf, Node, Router, stages_of
from qlsearch.convert.stage import convert_stage
from qlsearch.cost.flops import flops
from qlsearch.data.dataset import DataSummary
from qlsearch.data.examples import Examples
from qlsearch.graph.channels import narrowed
from qlsearch.graph.graph import Graph, Weights
from qlsearch.graph.precision import Precision
from qlsearch.networks.keras_file.load import load_classifier
from qlsearch.networks.model import build_model, predictor, weights_of
from qlsearch.search.blueprint import Blueprint, Member, Network, Stage
from qlsearch.search.stages import Piece, piece_key, staged
from qlsearch.search.store import Store
from qlsearch.search.worker.training import Learned, Trainer
from qlsearch.values import digest

_RANGE_VALUES = 30_000_000  # bounds the memory of the samples from which int8 takes its ranges
_RANGE_ROWS = 300


def import_model(store: Store, path: Path, key: str) -> Graph:
    """Stores the weights of the user's model under `key`."""
    graph, weights = load_classifier(path)
    store.ensure_weights(key, lambda: weights)
    return graph


def convert_pieces(store: Store, pieces: list[Graph], weights: str) -> None:
    loaded = store.weights(weights)
    for piece in pieces:
        store.ensure("stages", piece_key(piece, weights), partial(_write_stage, piece, loaded))


def _write_stage(piece: Graph, weights: Weights, path: Path) -> None:
    path.write_bytes(convert_stage(piece, weights, "float32"))


def build(
    store: Store, summary: DataSummary, blueprint: Blueprint, precision: Precision, seed: int, train: bool
) -> Network:
    """Without `train` the weights are random: the network then only tells how fast its shape is."""
    store.used.clear()
    dataset = store.dataset(summary)
    stages: dict[str, Stage] = {}
    trees = []
    for member in blueprint.members:
        trainer = Trainer(store, dataset, blueprint, member, summary.train.stop, seed)
        if train:
            backbone = trainer.backbone()
            learned = final = trainer.finished(backbone)
            if summary.is_refitted:
                refitter = Trainer(store, dataset, blueprint, member, summary.final_rows, seed)
                final = refitter.finished(refitter.refitted(backbone), learned)
        else:
            learned = final = _untrained(store, member)
        tree, made = _converted(store, member, learned, precision, trainer.examples, trainer.stream_key)
        final_tree, _ = _converted(store, member, final, precision, trainer.examples, trainer.stream_key)
        for key, final_key in zip(stages_of(tree), stages_of(final_tree), strict=True):
            stages[key] = made[key].model_copy(update={"final": final_key})
        trees.append(tree)
    keras.backend.clear_session()
    context_model, *specialists = trees
    whole: Node = Router(head=context_model, branches=tuple(specialists)) if specialists else context_model
    weights = tuple(sorted(name for name in store.used if name.startswith("weights/")))
    return Network(tree=whole, stages=stages, targets=blueprint.targets, params={}, weights=weights)


def _untrained(store: Store, member: Member) -> Learned:
    graph = narrowed(member.graph, member.keep) if member.keep < 1 else member.graph
    start = member.start.weights if member.start and member.start_keep == member.keep == 1 else None
    whole = graph.extended(layer for head in member.heads for layer in head)
    ends = [graph.output, *(head[-1].name for head in member.heads)]

    def fresh() -> Weights:
        return weights_of(build_model(whole, store.weights(start), outputs=ends))

    return Learned(graph, store.ensure_weights(digest("untrained", whole, start), fresh))


def _converted(
    store: Store, member: Member, learned: Learned, precision: Precision, examples: Examples, data_key: str
) -> tuple[Leaf | Gate, dict[str, Stage]]:
    made: dict[str, Stage] = {}
    largest = max(math.prod(shape) for shape in learned.graph.shapes.values())
    range_rows = min(_RANGE_ROWS, max(16, _RANGE_VALUES // largest))

    def convert(piece: Piece) -> str:
        own: Precision = "float32" if piece.is_preparation else precision
        keys = (learned.trunk, learned.heads[piece.head] if piece.head is not None and learned.heads else None)

        def write(path: Path) -> None:
            weights, samples = store.weights(*keys), None
            if own == "int8":
                samples = predictor(piece.lead_in, weights)(examples.typical_inputs(range_rows))
            path.write_bytes(convert_stage(piece.graph, weights, own, samples))

        is_weightless = piece.is_preparation and member.start is None
        key = digest(piece.graph, own, None if is_weightless else keys, data_key if own == "int8" else None)
        made[key] = Stage(final=key, flops=flops(piece.graph), precision=own)
        return store.ensure("stages", key, write)

    return staged(learned.graph, member.heads, convert, member.lesson.classes), made
