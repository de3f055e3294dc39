"""From what a user brings to the data, the model and the space of a study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from qlsearch.data.dataset import Dataset, DataSummary, Target
from qlsearch.data.prepare import prepare
from qlsearch.data.simulate import simulated_campus
from qlsearch.data.sources import Data, ReadOptions, name_of, read_training, sources_of
from qlsearch.errors import InputError, suggest
from qlsearch.graph.scaling import InputScaling
from qlsearch.search.blueprint import Trained
from qlsearch.search.store import Store
from qlsearch.values import validated


@dataclass(frozen=True)
class Given:
    data: Data
    test: Data
    options: ReadOptions
    scaling: InputScaling

    @classmethod
    def of(cls, data: Data, test: Data, options: dict[str, Any]) -> Given:
        given = {name: value for name, value in options.items() if value is not None}
        scaling = {name: given.pop(name) for name in list(given) if name.startswith("input_")}
        return cls(data, test, validated(ReadOptions, **given), validated(InputScaling, **scaling))

    def dataset(self, store: Store, seed: int, target: Target | None, model: Trained | None = None) -> Dataset:
        data, test = sources_of(self.data), sources_of(self.test)
        if not data and (test or model):
            raise InputError(f"{'--test' if test else '--model'} needs --data, the data to train on.")
        if not model and self.scaling != InputScaling():
            raise InputError("The --input options describe your own model, so they need --model.")
        if data:
            train, tested = read_training(
                data, test, self.options, store.decoded, model.graph.input_shape if model else None
            )
        else:
            train, tested = simulated_campus(), None
        if model and target == "position":
            raise InputError("Your model is a classifier, so --target can be label or zone.")
        if model and not target:
            target = "label" if train.labels is not None else "zone"
        dataset = prepare(
            train,
            tested,
            root=store.data,
            name=name_of(data) if data else "campus",
            seed=seed,
            target=target,
            train_was_seen=model is not None,
            simulated=not data,
        )
        store.share(*dataset.files)
        return dataset


def default_space(data: DataSummary, has_model: bool) -> str:
    return "model" if has_model else "survey" if data.is_survey else "images"


def describe_split(data: DataSummary) -> str:
    train, rank, confirm, test = data.part_sizes
    return (
        f"Split by whole {data.held_out}: {train:,} rows to train, {rank + confirm:,} to calibrate, {test:,} to test."
    )


def read_contexts(path: Path | None, data: DataSummary) -> dict[str, tuple[int, ...]]:
    """A YAML or JSON file that lists the classes of each context. A class may be in several."""
    if path is None:
        return {}
    form = 'List the classes of each context, as in "kitchen: [cup, plate]".'
    try:
        listed = yaml.load(path.read_bytes(), yaml.BaseLoader)  # every name stays text
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Can't read the contexts in {path}: {error}") from None
    if not isinstance(listed, dict) or len(listed) < 2 or not all(isinstance(v, list) and v for v in listed.values()):
        raise InputError(f"{path} must name two or more contexts. {form}")
    if data.targets.origin is not None:
        raise InputError("--contexts groups classes. A survey with coordinates takes its contexts from its buildings.")
    number = {name: index for index, name in enumerate(data.targets.classes)}
    names = {str(name) for classes in listed.values() for name in classes}
    if unknown := sorted(names - number.keys()):
        raise InputError(f"{path} lists {unknown[0]!r}, which is no class of the data. {suggest(unknown[0], number)}")
    if absent := sorted(number.keys() - names):
        raise InputError(f"{path} puts {len(absent)} class(es) in no context, such as {absent[0]!r}. {form}")
    return {context: tuple(sorted({number[name] for name in listed[context]})) for context in sorted(listed)}
