"""From chosen parameters to a blueprint, and what that will cost. No TensorFlow is needed."""

from functools import cache

import numpy as np

from qlsearch.bundle.tree import paths_of
from qlsearch.cost.flops import flops, parameters
from qlsearch.data.examples import Lesson
from qlsearch.data.places import soft_labels, with_places
from qlsearch.data.targets import UNKNOWN
from qlsearch.graph.channels import narrowed
from qlsearch.graph.cuts import cut_points
from qlsearch.graph.graph import INPUT, Graph, Layer
from qlsearch.graph.sketch import ShapeError, Sketch
from qlsearch.graph.techniques import Clustering, MagnitudePruning, QuantizationAware, Technique
from qlsearch.search.blueprint import Blueprint, Member, Params
from qlsearch.search.choices import MODEL
from qlsearch.search.problem import Setting
from qlsearch.search.stages import Piece, staged
from qlsearch.space.budget import Kind
from qlsearch.space.space import Head
from qlsearch.values import digest

MOST_EPOCHS = 300  # of a first round, which keeps it short on small data
FEWEST_EXAMPLES = 2048
MOST_PARAMETERS = 200_000_000  # a LiteRT file holds 2 GB, and training takes four copies


class Planner:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.problem, self.space = setting, setting.problem, setting.problem.space
        self.targets_key = cache(self._targets_key)
        self.context_classes = cache(self._context_classes)

    def plan(self, params: Params) -> Blueprint:
        """Raises ShapeError for parameters that give no network."""
        targets = self.targets_key(params.get("places"))
        class_count = len(self.setting.store.targets(targets).classes)
        lesson = Lesson.model_validate({key: params[key] for key in ("augmentation", "softness") if key in params})
        lessons = [(lesson, class_count)]
        if params.get("routed"):
            contexts = self.context_classes(targets)
            routing = {"contexts": contexts, "contexts_from_data": not self.problem.context_classes}
            lessons = [(lesson.model_copy(update=routing), len(contexts))]
            lessons += [(lesson.model_copy(update={"classes": classes}), len(classes)) for classes in contexts]
        members = tuple(self._member(params, lesson, outputs, class_count) for lesson, outputs in lessons)
        teacher = self.problem.model if params.get("distilled") else None
        rate, muon = float(params["learning_rate"]), self.space.training.optimizer == "muon"
        return Blueprint(members=members, targets=targets, learning_rate=rate, muon=muon, teacher=teacher)

    def _member(self, params: Params, lesson: Lesson, outputs: int, class_count: int) -> Member:
        share = outputs / class_count
        name = str(params["backbone"])
        start, start_keep = (self.problem.model, float(params.get("model.keep", 1))) if name == MODEL else (None, 1.0)
        if start:
            graph = narrowed(start.graph, start_keep) if start_keep < 1 else start.graph
        else:
            chosen = {
                key.removeprefix(f"{name}."): value for key, value in params.items() if key.startswith(f"{name}.")
            }
            family = self.space.backbones.families()[name]
            sketch = family.draw(self.problem.data, most_outputs=max(outputs, class_count), **chosen)
            sketch.dense(outputs)
            graph = sketch.graph()
        if sum(parameters(graph).values()) > MOST_PARAMETERS:
            raise ShapeError(f"it has over {MOST_PARAMETERS:,} parameters")

        training = self.space.training
        examples = min(
            training.examples, training.most_flops / flops(graph), MOST_EPOCHS * self.problem.data.train.stop
        )
        # Specialists share the rows between them, and contexts are easier than classes.
        examples *= float(params.get("effort", 1)) * (0.5 if lesson.contexts else share if lesson.classes else 1)
        first = max(round(examples), min(FEWEST_EXAMPLES, training.examples))
        rounds = int(params.get("round", 0)) + 1
        keep, is_context_model = float(params.get("keep", 1)), lesson.contexts is not None
        return Member(
            graph=graph,
            lesson=lesson,
            schedule=() if start and start_keep == 1 else tuple(first << round_ for round_ in range(rounds)),
            start=start,
            start_keep=start_keep,
            keep=keep,
            technique=_technique(str(params.get("technique", "none"))),
            heads=()
            if is_context_model
            else self._heads(params, narrowed(graph, keep) if keep < 1 else graph, outputs),
            joint=params.get("head_training") == "joint",
            extra_examples=(first << rounds - 1) // 2 + first // 2,
        )

    def _heads(self, params: Params, graph: Graph, outputs: int) -> tuple[tuple[Layer, ...], ...]:
        count = int(params.get("heads", 0))
        if not count:
            return ()
        cuts = cut_points(graph)
        heads = list(self.space.exits.fixed)
        if not heads and cuts and len(graph.shapes[cuts[-1]]) == 1:
            cuts.pop()  # a head there would only repeat the output layer
        if cuts and not heads:
            # Without the output layer, whose size differs between specialists, which must all be cut alike.
            reached = np.array([flops(graph.between(INPUT, cut)) for cut in cuts])
            whole = flops(graph.between(INPUT, graph.layers[-1].inputs[0]))
            for number in range(1, count + 1):
                own = {
                    key.partition(".")[2]: value for key, value in params.items() if key.startswith(f"head{number}.")
                }
                after = 1 + int(np.abs(reached / whole - float(own.pop("placement"))).argmin())
                heads.append(Head.model_validate(own | {"after": after}))
        if len({head.after for head in heads if head.after <= len(cuts)}) < count:
            raise ShapeError(f"it has {len(cuts)} cut point(s), and no two exits may share one")
        return tuple(
            _drawn(head, graph, cuts[head.after - 1], outputs) for head in sorted(heads, key=lambda h: h.after)
        )

    def _targets_key(self, places: int | None) -> str:
        data, store = self.problem.data, self.setting.store
        if places is None:
            return store.put_targets(data.targets)
        key = digest("places", data.key, places)
        truth = self.setting.dataset.truth[: data.final_rows]
        store.note(key, lambda: with_places(data.targets, truth, places).model_dump_json())
        return store.put_targets(store.targets(key))

    def _context_classes(self, targets_key: str) -> tuple[tuple[int, ...], ...]:
        if self.problem.context_classes:
            return tuple(self.problem.context_classes.values())
        dataset, targets = self.setting.dataset, self.setting.store.targets(targets_key)
        rows = slice(self.problem.data.final_rows)
        classes = (
            dataset.truth.labels[rows] if targets.places is None else soft_labels(targets, dataset.truth[rows], 0)[0]
        )
        members = (np.unique(classes[dataset.contexts[rows] == index]) for index in range(len(self.problem.contexts)))
        return tuple(tuple(found[found != UNKNOWN].tolist()) for found in members)


def least_use(blueprint: Blueprint, *, truncation: bool, bytes_per_weight: int) -> dict[Kind, float]:
    """Lower bounds on the FLOPs of the longest path and on the size, over every trial that the blueprint can give."""
    can_truncate = truncation and len(blueprint.members) == 1
    uses = [_member_use(member, can_truncate) for member in blueprint.members]
    longest = uses[0][0] + max((use[0] for use in uses[1:]), default=0)
    return {"flops": longest, "size": bytes_per_weight * sum(use[1] for use in uses)}


def training_work(blueprint: Blueprint, *, backbone_rounds_done: int) -> float:
    """A rough count of what is left to do, in seconds of an ordinary laptop. The search corrects its scale."""
    work = 0.0
    for member in blueprint.members:
        extra_steps = 0.6 * len(member.heads) + member.joint + (member.keep < 1) + 2 * bool(member.technique)
        examples = sum(member.schedule[backbone_rounds_done:]) + extra_steps * member.extra_examples
        weights = sum(parameters(member.graph).values())
        activations = sum(int(np.prod(layer.shape)) for layer in member.graph.layers)
        work += 1 + examples * (1.5e-5 + 4e-11 * flops(member.graph) + 2e-9 * activations + 3e-11 * weights)
    return work


def _member_use(member: Member, can_truncate: bool) -> tuple[int, int]:
    uses: dict[str, tuple[int, int]] = {}

    def count(piece: Piece) -> str:
        uses[key := str(len(uses))] = flops(piece.graph), sum(parameters(piece.graph).values())
        return key

    graph = narrowed(member.graph, member.keep) if member.keep < 1 else member.graph
    paths = paths_of(staged(graph, member.heads, count))
    totals = np.array([np.sum([uses[key] for key in path.answer.stages], axis=0) for path in paths])
    least_flops, least_weights = totals.min(axis=0) if can_truncate else totals[-1]
    return int(least_flops), int(least_weights)


def _drawn(head: Head, graph: Graph, cut: str, outputs: int) -> tuple[Layer, ...]:
    sketch = Sketch(graph.shapes[cut], start=cut, prefix=f"exit_at_{cut}_")
    is_convolved = head.layer == "conv" and sketch.axes > 0
    if head.grid:
        sketch.pool_to(head.grid * (2 if is_convolved and head.depth else 1))
    for _ in range(head.depth):
        if is_convolved:
            sketch.convolve(head.width, head.kernel, padding="valid", activation="relu")
        else:
            sketch.dense(head.width, "relu")
    if head.grid:
        sketch.pool_to(head.grid)
    sketch.dense(outputs)
    return tuple(sketch.layers)


def _technique(choice: str) -> Technique | None:
    match choice.split():
        case ["quantization_aware"]:
            return QuantizationAware()
        case ["sparsity", share]:
            return MagnitudePruning(float(share))
        case ["clusters", count]:
            return Clustering(int(count))
    return None
