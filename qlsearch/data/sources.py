"""Whatever users pass as data, read by the reader that it needs."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from qlsearch.data.images.options import FROM_DATA, ChannelOrder, ImageOptions, Resize
from qlsearch.data.images.read import Source, is_images, read_images
from qlsearch.data.samples import Samples
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.errors import InputError
from qlsearch.graph.graph import Shape
from qlsearch.values import Frozen, Texts, validated

Data = str | Path | tuple[np.ndarray, np.ndarray] | np.ndarray | Sequence[str | Path] | None

_TEST_SETS = {"uji": "uji-test"}


def _names(given: Any) -> Any:
    """A file stands for its lines."""
    if not isinstance(given, str | Path):
        return given if given is None else [str(name) for name in given]
    try:
        return [line.strip() for line in Path(given).read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeDecodeError) as error:
        raise ValueError(f"can't read {given} as UTF-8 text with one name a line ({error})") from None


def parse_shape(given: Any) -> Any:
    """
    >>> parse_shape("32x32x3")
    (32, 32, 3)
    """
    if not isinstance(given, str | int):
        return given
    if not re.fullmatch(r"[1-9]\d{0,5}([xX,][1-9]\d{0,5}){0,2}", str(given)):
        raise InputError(f"Can't read the size {given!r}. Give one such as 96x96 or 32x32x3.")
    return tuple(map(int, re.findall(r"\d+", str(given))))


class ReadOptions(Frozen):
    positions: Texts = ()
    test_positions: Texts = ()
    column: Texts = ()
    missing: float | None = None
    name_pattern: str | None = None
    scale: Texts = ()
    units: Literal["metres", "degrees"] | None = None
    features: Annotated[tuple[str, ...] | None, BeforeValidator(_names)] = None
    classes: Annotated[tuple[str, ...] | None, BeforeValidator(_names)] = None
    image_size: Annotated[Shape | None, BeforeValidator(parse_shape)] = None
    resize: Resize = "stretch"
    channel_order: ChannelOrder = "rgb"

    def for_survey(self, positions: tuple[str, ...]) -> SurveyOptions:
        shared = self.model_dump(include={"missing", "name_pattern", "scale", "units", "features"})
        return SurveyOptions(positions=positions, columns=self.column, **shared)

    def for_images(self, model_shape: Shape | None) -> ImageOptions:
        size = self.image_size
        shape = model_shape or (size and (size[0], size[-1] if len(size) < 3 else size[1], *(size[2:] or [FROM_DATA])))
        return validated(ImageOptions, shape=shape, **self.model_dump(include={"resize", "channel_order", "classes"}))


def sources_of(data: Data) -> list[Source]:
    if data is None:
        return []
    if isinstance(data, np.ndarray):
        return [(data, None)]  # type: ignore[list-item]
    if isinstance(data, str | Path):
        return [str(data)]
    if all(isinstance(item, str | Path) for item in data):
        return [str(item) for item in data]
    if len(data) != 2:
        raise InputError("Give data as a path, a list of paths, or a pair of arrays (inputs, labels).")
    return [(np.asanyarray(data[0]), np.asarray(data[1]))]


def name_of(sources: Sequence[Source]) -> str:
    return Path(sources[0]).absolute().name.split(".")[0] if isinstance(sources[0], str) else "arrays"


def read_training(
    data: Sequence[Source], test: Sequence[Source], options: ReadOptions, cache: Path, model_shape: Shape | None = None
) -> tuple[Samples, Samples | None]:
    """The training data, and the test data if there is any: given apart, or within the same sources."""
    if _are_images(data):
        train = read_images(data, options.for_images(model_shape), cache)
        if train is None:
            raise InputError("The data has a test part and no training part.")
        if test:
            return train, read_like(test, options, cache, train.reading)
        return train, read_images(data, ImageOptions(), cache, like=train.reading, part="test")

    from qlsearch.data.survey.read import read_survey  # pandas is slow to load

    train = read_survey(list(map(str, data)), options.for_survey(options.positions))
    train = dataclasses.replace(train, class_names=options.classes)
    test = test or [_TEST_SETS[name] for name in data if name in _TEST_SETS]
    for_test = options.model_copy(update={"positions": options.test_positions})
    return train, read_like(test, for_test, cache, train.reading) if test else None


def read_like(sources: Sequence[Source], options: ReadOptions, cache: Path, reading: dict[str, Any]) -> Samples:
    """New data, as the training data was read. Of sources with both parts, the test part."""
    if (reading["kind"] == "images") != _are_images(sources):
        kinds = ("images or arrays", "tables of scans")[:: 1 if reading["kind"] == "images" else -1]
        raise InputError(f"The training data was {kinds[0]}, and {name_of(sources)} is read as {kinds[1]}.")
    if reading["kind"] == "survey":
        from qlsearch.data.survey.read import read_survey

        return read_survey(list(map(str, sources)), options.for_survey(options.positions), like=reading)
    found = read_images(sources, ImageOptions(), cache, like=reading, part="test")
    found = found or read_images(sources, ImageOptions(), cache, like=reading)
    if found is None:
        raise InputError(f"{name_of(sources)} holds no inputs.")
    return found


def _are_images(sources: Sequence[Source]) -> bool:
    if not sources:
        raise InputError("Got no data. Give a file or a folder.")
    kinds = {not isinstance(source, str) or (is_images(source) and not _holds_survey(source)) for source in sources}
    if len(kinds) > 1:
        raise InputError("The data mixes images with tables. Give one kind, and check that every path exists.")
    return kinds.pop()


def _holds_survey(source: str) -> bool:
    """A survey's folder may hold floor plans, and a folder of class folders may hold a list of its files."""
    from qlsearch.data.images.decode import is_image_file
    from qlsearch.data.survey.files import holds_tables

    path = Path(source)
    if not path.is_dir() or not holds_tables(source):
        return False
    images = [is_image_file(file) for file in path.rglob("*") if file.is_file()]
    return sum(images) < min(20, 0.9 * len(images))
