"""All that is fixed while a study runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from qlsearch.bundle.link import Linker
from qlsearch.data.dataset import Dataset, DataSummary
from qlsearch.search.blueprint import Trained
from qlsearch.search.store import Store
from qlsearch.space.budget import Budgets
from qlsearch.space.space import Space
from qlsearch.values import Frozen, digest


class Problem(Frozen):
    data: DataSummary
    space: Space
    seed: int
    model: Trained | None = None  # the user's, with its input scaling in front
    context_classes: dict[str, tuple[int, ...]] = Field(default_factory=dict)  # from a --contexts file
    budgets: Budgets
    device: str  # its identity
    device_name: str
    device_is_host: bool = True
    power_watts: float | None = None  # for estimating energy where the device has no counter
    input_scaling: dict[str, Any] | None = None

    @property
    def pool(self) -> str:
        """Studies with the same pool share their networks: they differ only in device and budgets."""
        space = self.space.model_dump(exclude={"description"})
        return digest(self.data.key, space, self.seed, self.model, self.context_classes)

    @property
    def key(self) -> str:
        return digest(self.pool, self.budgets, self.device, "energy" in self.budgets.limits and self.power_watts)

    @property
    def contexts(self) -> tuple[str, ...]:
        return tuple(self.context_classes) or self.data.contexts


class Preferences(Frozen):
    """How to pick from the front. Changing them needs no new study."""

    max_drop: float
    prefer: Literal["fast", "accurate"] = "fast"


@dataclass(frozen=True)
class Setting:
    """A problem, and where its artifacts are."""

    problem: Problem
    store: Store

    @property
    def data(self) -> DataSummary:
        return self.problem.data

    @cached_property
    def dataset(self) -> Dataset:
        return self.store.dataset(self.data)

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.store.stage, self.data.input_shape, self.data.is_survey)
