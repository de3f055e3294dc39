"""The parameters of a network, as an Optuna trial chooses them from a space."""

from collections.abc import Sequence
from typing import Any

import optuna

from qlsearch.errors import InputError
from qlsearch.search.blueprint import Params
from qlsearch.search.problem import Problem

MODEL = "model"
PLENTY_OF_ROWS = 30_000


class Chooser:
    """Collects choices. Without a trial it takes the first of each, which is the space's starting point."""

    def __init__(self, trial: optuna.Trial | None, fixed: Params | None = None) -> None:
        self.trial, self.params = trial, dict(fixed or {})
        self.offered: dict[str, tuple[Any, ...]] = {}

    def __call__(self, name: str, choices: Sequence[Any]) -> Any:
        self.offered[name] = tuple(choices)
        if name not in self.params:
            trial = self.trial if len(choices) > 1 else None
            self.params[name] = trial.suggest_categorical(name, choices) if trial else choices[0]
        return self.params[name]

    @property
    def chosen(self) -> Params:
        """Only what was asked for."""
        return {name: self.params[name] for name in self.offered}


def backbone_names(problem: Problem) -> list[str]:
    backbones = problem.space.backbones
    names = [name for name, family in backbones.families().items() if family.suits(problem.data)]
    if not problem.data.is_survey:  # the likeliest family first
        names.sort(key=lambda name: name == "dense")
    if problem.model:
        names.append(MODEL)
    if not names:
        raise InputError("No backbone of this space suits the data. Plain vectors need `dense`; `model` needs --model.")
    return names


def choose_backbone(choose: Chooser, problem: Problem) -> None:
    """What to train from the start, and how."""
    space, data = problem.space, problem.data
    name = choose("backbone", backbone_names(problem))
    for field, choices in getattr(space.backbones, name):
        choose(f"{name}.{field}", choices)
    if data.targets.origin is not None:
        choose("places", space.localization.places)
        choose("softness", space.localization.softness)
    routing = [routed for routed in space.routing if not routed or len(problem.contexts) > 1]
    if not routing:
        raise InputError("This space routes by context, and the data has none. Give them with --contexts FILE.")
    is_routed = name != MODEL and choose("routed", routing)
    choose("augmentation", _augmentations(problem))
    choose("learning_rate", space.training.learning_rate)
    if problem.model and not is_routed:
        choose("distilled", space.training.distillation)


def _augmentations(problem: Problem) -> list[str]:
    data = problem.data
    suited = ("none", *(("scans",) if data.is_survey else ("shift", "shift_flip")[: len(data.input_shape) - 1]))
    # A compact net can't memorise plenty of rows. A flip may change the class, unless a teacher labels the result.
    has_plenty = data.train.stop >= PLENTY_OF_ROWS and not data.is_survey
    likeliest = "none" if has_plenty else (suited if problem.model else suited[:2])[-1]
    listed = dict.fromkeys(likeliest if kind == "auto" else kind for kind in problem.space.training.augmentation)
    return [kind for kind in listed if kind in suited] or ["none"]


def choose_additions(choose: Chooser, problem: Problem) -> None:
    """What to do to a trained backbone: pruning, a tfmot technique, exits."""
    compression, exits = problem.space.compression, problem.space.exits
    if choose.params["backbone"] != MODEL:  # the user's model is pruned as a backbone, so that it can train on
        choose("keep", compression.keep)
    techniques = [
        *(["quantization_aware"] if compression.quantization_aware and "int8" in compression.precisions else []),
        *(f"sparsity {share}" for share in compression.sparsity),
        *(f"clusters {count}" for count in compression.clusters),
    ]
    technique = choose("technique", ["none", *techniques])
    count = choose("heads", [len(exits.fixed)] if exits.fixed else exits.count)
    for number in range(1, 0 if exits.fixed else count + 1):
        choose(f"head{number}.placement", exits.placement)
        choose(f"head{number}.grid", exits.head_grid)
        if choose(f"head{number}.depth", exits.head_depth):
            choose(f"head{number}.width", exits.head_width)
            choose(f"head{number}.layer", exits.head_layer)
    if count and technique == "none":  # joint training would undo a technique
        choose("head_training", exits.training)


def every_choice(problem: Problem) -> dict[str, tuple[Any, ...]]:
    """Each parameter that the space can give, with its values."""
    offered: dict[str, tuple[Any, ...]] = {}
    exits = problem.space.exits
    fullest: Params = {"heads": len(exits.fixed) or max(exits.count), "routed": False}
    fullest |= {f"head{number}.depth": 1 for number in range(1, max(exits.count) + 1)}
    for name in backbone_names(problem):
        choose = Chooser(None, fullest | {"backbone": name})
        choose_backbone(choose, problem)
        choose_additions(choose, problem)
        offered |= choose.offered
    return offered
