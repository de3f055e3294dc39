"""How a backbone with heads falls apart into stages."""

from collections.abc import Callable
from dataclasses import dataclass

from qlsearch.bundle.tree import Gate, Leaf
from qlsearch.graph.graph import INPUT, Graph, Layer
from qlsearch.values import digest


@dataclass(frozen=True)
class Piece:
    graph: Graph
    lead_in: Graph  # from the raw input to this piece's input
    head: int | None = None  # which head it is, if any
    is_preparation: bool = False


def piece_key(piece: Graph, weights: str) -> str:
    """Of a float32 stage cut from a user's model."""
    return digest(piece, "float32", (weights, None), None)


def staged(
    graph: Graph,
    heads: tuple[tuple[Layer, ...], ...],
    name: Callable[[Piece], str],
    classes: tuple[int, ...] | None = None,
) -> Leaf | Gate:
    """The tree of a backbone and its heads, which come in the order of their cuts. `name` gives a piece's key."""

    def piece(start: str, end: str) -> tuple[str, ...]:
        is_preparation = end == graph.prepared_at
        made = Piece(graph.between(start, end), graph.between(INPUT, start), is_preparation=is_preparation)
        return (name(made),) if start != end else ()

    def rest(start: str, lead: tuple[str, ...], index: int) -> Leaf | Gate:
        if index == len(heads):
            return Leaf(stages=(*lead, *piece(start, graph.output)), classes=classes)
        cut, whole = heads[index][0].inputs[0], graph.extended(heads[index])
        head = Leaf(
            stages=(name(Piece(whole.between(cut, whole.output), graph.between(INPUT, cut), index)),), classes=classes
        )
        return Gate(stages=(*lead, *piece(start, cut)), head=head, rest=rest(cut, (), index + 1))

    return rest(graph.prepared_at, piece(INPUT, graph.prepared_at), 0)
