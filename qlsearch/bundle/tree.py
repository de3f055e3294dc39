"""A network as a tree of converted stages, joined by gates and routers. Stages are named by cache key."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from qlsearch.values import Frozen


class Leaf(Frozen):
    """Stages that end in logits, and so in an answer."""

    kind: Literal["leaf"] = "leaf"
    stages: tuple[str, ...]
    temperature: float = 1.0
    classes: tuple[int, ...] | None = None  # for a specialist, the classes that its logits stand for


class Gate(Frozen):
    """Runs `stages`, then answers with `head` if that is sure enough, and else goes on to `rest`."""

    kind: Literal["gate"] = "gate"
    stages: tuple[str, ...]
    head: Leaf
    rest: Leaf | Gate


class Router(Frozen):
    """`head` names the input's context, and only that context's branch runs."""

    kind: Literal["router"] = "router"
    head: Leaf
    branches: tuple[Leaf | Gate, ...]


Gate.model_rebuild()
Node = Leaf | Gate | Router


@dataclass(frozen=True)
class Path:
    """One way through a tree."""

    answer: Leaf  # every stage from the input to the logits, as a network of its own
    passed: tuple[int, ...] = ()  # the exits that it passes, as indices into `thresholds`
    exit: int | None = None  # the exit that answers; None at the end of a branch
    context: int | None = None
    router: tuple[str, ...] = ()  # the stages of the context model, which run too
    passed_heads: tuple[tuple[str, ...], ...] = ()  # the stages of each passed exit, which run when it is on

    def stages_run(self, thresholds: tuple[float, ...]) -> tuple[str, ...]:
        heads = (head for index, head in zip(self.passed, self.passed_heads, strict=True) if thresholds[index] >= 0)
        return (*self.router, *(stage for head in heads for stage in head), *self.answer.stages)


def paths_of(tree: Node) -> list[Path]:
    """Depth first, which is also the order of the file's `exit` output and of its `thresholds`."""
    found: list[Path] = []

    def walk(node: Node, so_far: Path) -> None:
        if isinstance(node, Router):
            for context, branch in enumerate(node.branches):
                walk(branch, replace(so_far, context=context, router=node.head.stages))
            return
        if isinstance(node, Leaf):
            found.append(replace(so_far, answer=after(so_far.answer.stages, node)))
            return
        index = sum(path.exit is not None for path in found)
        trunk = (*so_far.answer.stages, *node.stages)
        found.append(replace(so_far, answer=after(trunk, node.head), exit=index))
        passed, heads = (*so_far.passed, index), (*so_far.passed_heads, node.head.stages)
        walk(node.rest, replace(so_far, answer=Leaf(stages=trunk), passed=passed, passed_heads=heads))

    walk(tree, Path(Leaf(stages=())))
    return found


def after(stages: tuple[str, ...], leaf: Leaf) -> Leaf:
    return leaf.model_copy(update={"stages": (*stages, *leaf.stages)})


def nodes_of(tree: Node) -> Iterator[Node]:
    yield tree
    if isinstance(tree, Gate):
        yield tree.head
        yield from nodes_of(tree.rest)
    elif isinstance(tree, Router):
        for child in (tree.head, *tree.branches):
            yield from nodes_of(child)


def stages_of(tree: Node) -> list[str]:
    return list(dict.fromkeys(s for node in nodes_of(tree) if not isinstance(node, Router) for s in node.stages))


def exit_count(tree: Node) -> int:
    return sum(isinstance(node, Gate) for node in nodes_of(tree))


def rewritten(
    tree: Node,
    *,
    stage: Callable[[str], str] = lambda key: key,
    temperature: Callable[[Leaf], float] = lambda answer: answer.temperature,
) -> Node:
    """The same tree with other stages or temperatures. `temperature` is given each path's whole answer."""

    def walk(node: Node, trunk: tuple[str, ...]) -> Node:
        if isinstance(node, Router):
            head = node.head.model_copy(update={"stages": tuple(map(stage, node.head.stages))})
            return node.model_copy(update={"head": head, "branches": tuple(walk(b, trunk) for b in node.branches)})
        stages = tuple(map(stage, node.stages))
        if isinstance(node, Leaf):
            return node.model_copy(update={"stages": stages, "temperature": temperature(after(trunk, node))})
        trunk = (*trunk, *node.stages)
        return node.model_copy(
            update={"stages": stages, "head": walk(node.head, trunk), "rest": walk(node.rest, trunk)}
        )

    return walk(tree, ())


def branches_of(tree: Node) -> tuple[Leaf | Gate, ...]:
    """Every branch of a router has the same number of gates, and gates at one *level* share a threshold."""
    return tree.branches if isinstance(tree, Router) else (tree,)


def level_count(tree: Node) -> int:
    return exit_count(branches_of(tree)[0])


def reduced(tree: Node, keep: Collection[int] = (), end: int | None = None) -> Node:
    """With only the gates at the levels in `keep`, and the head at level `end` as the final answer."""

    def walk(node: Leaf | Gate, trunk: tuple[str, ...], level: int) -> Leaf | Gate:
        if isinstance(node, Leaf):
            return after(trunk, node)
        trunk = (*trunk, *node.stages)
        if level == end:
            return after(trunk, node.head)
        if level not in keep:
            return walk(node.rest, trunk, level + 1)
        return Gate(stages=trunk, head=node.head, rest=walk(node.rest, (), level + 1))

    branches = tuple(walk(branch, (), 0) for branch in branches_of(tree))
    return Router(head=tree.head, branches=branches) if isinstance(tree, Router) else branches[0]
