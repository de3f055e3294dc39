"""What the worker is asked to train, and what comes back."""

from qlsearch.bundle.tree import Node, rewritten, stages_of
from qlsearch.data.examples import Lesson
from qlsearch.graph.graph import Graph, Layer
from qlsearch.graph.techniques import Technique
from qlsearch.values import Frozen, digest

Params = dict[str, str | int | float | bool]


class Trained(Frozen):
    graph: Graph
    weights: str


class Member(Frozen):
    """One classifier: the whole network, or under a router the context model or a specialist."""

    graph: Graph
    lesson: Lesson
    schedule: tuple[int, ...]  # examples seen in each round of training
    start: Trained | None = None  # the user's model, instead of fresh weights
    start_keep: float = 1.0  # the share of its channels that is kept
    keep: float = 1.0  # the share kept by pruning after training
    technique: Technique | None = None
    heads: tuple[tuple[Layer, ...], ...] = ()  # each starts from a cut point of the pruned graph
    joint: bool = False
    extra_examples: int = 0  # seen in each step after the backbone's own rounds


class Blueprint(Frozen):
    members: tuple[Member, ...]  # several: the context model, then a specialist for each context
    targets: str
    learning_rate: float
    muon: bool
    teacher: Trained | None = None


class Stage(Frozen):
    final: str  # the stage that ships: this one, or its twin refitted on the held-out points too
    flops: int
    precision: str


class Network(Frozen):
    """Converted, and so ready to be scored, timed and exported."""

    tree: Node
    stages: dict[str, Stage]
    targets: str
    params: Params
    attempts: tuple[str, ...] = ()  # those that trained its stages
    weights: tuple[str, ...] = ()  # the files that further training would start from; only as an attempt stores it
    is_conversion: bool = False  # the user's model, converted and nothing more

    @property
    def key(self) -> str:
        return digest(self.tree, self.targets)

    @property
    def weights_key(self) -> str:
        """Equal for one network in several precisions."""
        return digest(self.params | {"precision": ""})

    @property
    def final_tree(self) -> Node:
        """The tree that ships."""
        return rewritten(self.tree, stage=lambda key: self.stages[key].final)

    def flops_of(self, stages: tuple[str, ...]) -> int:
        return sum(self.stages[key].flops for key in stages)

    def with_tree(self, tree: Node, params: Params, *others: Network) -> Network:
        """Another arrangement of the stages of this network and of `others`, with these further `params`."""
        known = {key: stage for network in (self, *others) for key, stage in network.stages.items()}
        stages = {key: known[key] for key in stages_of(tree)}
        attempts = tuple(dict.fromkeys(key for network in (self, *others) for key in network.attempts))
        return Network(tree=tree, stages=stages, targets=self.targets, params=self.params | params, attempts=attempts)
