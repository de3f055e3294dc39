"""A search space: what each key of a space file may hold, and what it is when left out."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from qlsearch.data.augment import Augmentation
from qlsearch.data.dataset import Target
from qlsearch.graph.precision import PRECISIONS, Precision
from qlsearch.policy.policy import METHODS, Method
from qlsearch.space.families.cdeeparch import CDeepArch, Fraction
from qlsearch.space.families.cnn import Cnn
from qlsearch.space.families.dense import Dense
from qlsearch.space.families.dscp import Dscp
from qlsearch.space.families.family import Choices, Count, CountOrNone, Family
from qlsearch.space.families.quickloc import QuickLoc
from qlsearch.values import Frozen

MOST_EXITS = 8
ExitCount = Annotated[int, Field(ge=0, le=MOST_EXITS)]
HeadDepth = Annotated[int, Field(ge=0, le=8)]
Unit = Annotated[float, Field(ge=0, le=1)]


class UsersModel(Frozen):
    keep: Choices[Fraction] = (1.0,)  # the share of channels that structured pruning leaves

    @field_validator("keep")
    @classmethod
    def _start_whole(cls, shares: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(dict.fromkeys((1.0, *shares)))


class Backbones(Frozen):
    model: UsersModel = UsersModel()
    dense: Dense | None = None
    cnn: Cnn | None = None
    quickloc: QuickLoc | None = None
    dscp: Dscp | None = None
    cdeeparch: CDeepArch | None = None

    def families(self) -> dict[str, Family]:
        return {name: family for name, family in self if isinstance(family, Family)}


class Head(Frozen):
    after: Count  # which of the backbone's cut points, from 1
    depth: HeadDepth = 0  # hidden layers
    width: Count = 64
    layer: Literal["dense", "conv"] = "dense"
    kernel: Count = 3
    grid: CountOrNone = 0  # average the features down to this many cells a side first; 0 keeps them all


class Exits(Frozen):
    count: Choices[ExitCount] = (0, 1, 2)
    placement: Choices[Fraction] = (0.3, 0.15, 0.5, 0.7)  # the share of the backbone's FLOPs before the exit
    head_depth: Choices[HeadDepth] = (0, 1)
    head_width: Choices[Count] = (64,)
    head_layer: Choices[Literal["dense", "conv"]] = ("dense",)
    head_grid: Choices[CountOrNone] = (4,)
    fixed: Annotated[tuple[Head, ...], Field(max_length=MOST_EXITS)] = ()  # these heads, instead of searched ones
    training: Choices[Literal["frozen", "joint"]] = ("frozen",)
    scouts: Annotated[int, Field(ge=0, le=2)] = 2
    truncation: bool = True
    methods: Choices[Method] = METHODS
    thresholds: tuple[Unit, Unit] = (0.0, 1.0)
    temperature: bool = True

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.thresholds[0] > self.thresholds[1]:
            raise ValueError("thresholds must be [lowest, highest]")
        return self


class Compression(Frozen):
    precisions: Choices[Precision] = PRECISIONS
    per_stage: bool = True
    keep: Choices[Fraction] = (1.0,)  # structured pruning of a trained backbone
    quantization_aware: bool = False
    sparsity: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = ()
    clusters: tuple[Annotated[int, Field(ge=2, le=256)], ...] = ()


class Training(Frozen):
    examples: Annotated[int, Field(ge=1)] = 200_000  # seen in the first round; each further round doubles it
    optimizer: Literal["muon", "adamw"] = "muon"  # of convolutions; every other weight gets AdamW
    most_flops: Annotated[float, Field(gt=0)] = 4e11  # forward FLOPs of a first round, which shortens it for big nets
    rounds: Annotated[int, Field(ge=1, le=12)] = 5
    learning_rate: Choices[Annotated[float, Field(gt=0, le=1)]] = (0.005,)
    augmentation: Choices[Literal["auto", Augmentation]] = ("none",)
    distillation: Choices[bool] = (True,)


class Localization(Frozen):
    places: Choices[Annotated[int, Field(ge=2, le=20_000)]] = (1024,)
    softness: Choices[Annotated[float, Field(ge=0, le=10)]] = (0.5,)


class Space(Frozen):
    description: str = ""
    target: Target | None = None
    backbones: Backbones
    routing: Choices[bool] = (False,)
    exits: Exits = Exits()
    compression: Compression = Compression()
    training: Training = Training()
    localization: Localization = Localization()

    def restricted(self, *, quantize: bool | None, prune: bool | None) -> Space:
        """As `--quantize` and `--prune` ask. None leaves the file's own choice."""
        compression, backbones = self.compression, self.backbones
        changes: dict[str, object] = {}
        if quantize is False:
            changes |= {"precisions": ("float32",), "quantization_aware": False}
        if quantize and compression.precisions == ("float32",):
            changes["precisions"] = PRECISIONS
        if prune is False:
            changes |= {"keep": (1.0,), "sparsity": (), "clusters": ()}
            backbones = backbones.model_copy(update={"model": UsersModel()})
        if prune and compression.keep == (1.0,):
            changes["keep"] = (1.0, 0.75, 0.5)
        if prune and backbones.model == UsersModel():
            backbones = backbones.model_copy(update={"model": UsersModel(keep=(0.5, 0.75))})
        return self.model_copy(update={"compression": compression.model_copy(update=changes), "backbones": backbones})
