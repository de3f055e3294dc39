"""Images, sensor windows and vectors, from any mix of sources, as `Samples`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qlsearch.data.images.decode import is_image_file
from qlsearch.data.images.folders import holds_images, read_folder
from qlsearch.data.images.inputs import gather_inputs
from qlsearch.data.images.labels import gather_truth
from qlsearch.data.images.named import DATA_SETS
from qlsearch.data.images.numpy_files import read_npy, read_npz
from qlsearch.data.images.options import ImageOptions
from qlsearch.data.images.rows import Part, Rows
from qlsearch.data.samples import Samples
from qlsearch.errors import InputError

Source = str | tuple[np.ndarray, np.ndarray]

NUMPY_SUFFIXES = (".npy", ".npz")


def is_images(source: str) -> bool:
    path = Path(source)
    if path.is_dir():
        return holds_images(path)
    return source in DATA_SETS or path.suffix.lower() in NUMPY_SUFFIXES or is_image_file(path)


def read_images(
    sources: Sequence[Source],
    options: ImageOptions,
    cache: Path,
    *,
    like: dict[str, Any] | None = None,
    part: Part = "train",
) -> Samples | None:
    """One part of the sources, or None if they have no such part.

    `like` is an earlier `Samples.reading`. It replaces `options`, and makes labels optional.
    """
    if like is not None:
        options = ImageOptions(**{name: like[name] for name in ImageOptions.model_fields})
    try:
        found = [rows for source in sources if (rows := _open(source, part, options, cache))]
        if not found:
            return None
        truth = gather_truth(found, options.classes, required=like is None)  # before the slow step
        inputs, peak, input_notes = gather_inputs(found, options, cache, (like or {}).get("peak"))
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"Can't open {error.filename!r}: {error.strerror}. Check the path and its rights.") from error
    as_read = options.model_copy(update={"shape": inputs.shape[1:], "classes": truth.classes})
    summary = f"{len(inputs):,} inputs of {'x'.join(map(str, inputs.shape[1:]))} ({inputs.dtype})"
    if truth.labels is not None:
        summary += f" in {len(truth.classes):,} classes"
    if truth.contexts is not None:
        summary += f" and {len(np.unique(truth.contexts)):,} contexts"
    notes = [f"{summary}.", *(note for rows in found for note in rows.notes), *input_notes, *truth.notes]
    return Samples(
        inputs=inputs,
        labels=truth.labels,
        contexts=truth.contexts,
        class_names=truth.classes,
        reading={"kind": "images", **as_read.model_dump(mode="json"), "peak": peak},
        notes=tuple(dict.fromkeys(notes)),
    )


def image_names(sources: Sequence[Source]) -> list[str] | None:
    """Each row's file name, for the test part if there is one and else for the training part. None for arrays."""
    paths = [Path(os.path.normpath(Path(source).absolute())) for source in sources if isinstance(source, str)]
    if not paths or len(paths) < len(sources) or not all(path.is_dir() or is_image_file(path) for path in paths):
        return None

    def files(part: Part) -> list[Path]:
        return [file for path in paths if (rows := _open_files(path, part)) for file in rows.inputs]

    base = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    return [file.relative_to(base).as_posix() for file in files("test") or files("train")]


def _open(source: Source, part: Part, options: ImageOptions, cache: Path) -> Rows | None:
    if not isinstance(source, str):
        return _open_pair(*source) if part == "train" else None
    path = Path(source)
    if source in DATA_SETS and not path.exists():
        return DATA_SETS[source](part, options.channel_order, cache)
    if path.is_dir() or is_image_file(path):
        return _open_files(path, part, options.classes or ())
    if path.suffix.lower() == ".npz":
        return read_npz(path, part, cache)
    if path.suffix.lower() == ".npy":
        return read_npy(path) if part == "train" else None
    raise InputError(
        f"{source!r} is not image data. Give a folder, an image, an .npz or .npy file, or {' or '.join(DATA_SETS)}."
    )


def _open_files(path: Path, part: Part, classes: Sequence[str] = ()) -> Rows | None:
    if path.is_dir():
        return read_folder(path, part, classes)
    return Rows(str(path), [path]) if part == "train" else None


def _open_pair(inputs: np.ndarray, labels: np.ndarray | None) -> Rows:
    if labels is not None:
        labels = np.asarray(labels)
        if labels.dtype == object:  # how pandas holds text
            labels = np.array(labels.tolist())
    return Rows("the arrays", np.asanyarray(inputs), labels)
