"""The inputs of all sources as one array: one shape, finite values, uint8 or float32."""

import hashlib
from collections.abc import Iterator, Sequence
from math import prod
from pathlib import Path

import numpy as np

from qlsearch.data.images import limits, store
from qlsearch.data.images.decode import decoded, decoded_shape
from qlsearch.data.images.layout import Layout, layout_of
from qlsearch.data.images.options import ImageOptions
from qlsearch.data.images.rows import Rows
from qlsearch.errors import InputError

ROWS_TO_SAMPLE = 64
SUSPICIOUS_SCALE_RATIO = 50  # 0-255 against 0-1, or against standardised values


def gather_inputs(
    sources: Sequence[Rows], options: ImageOptions, cache: Path, known_peak: float | None
) -> tuple[np.ndarray, float, list[str]]:
    """The inputs, their typical largest magnitude, and notes. The first source sets whatever is not yet known."""
    shape = options.shape
    arrays, layouts, notes = [], [], []
    all_bytes = True
    for origin, inputs in _with_files_merged(sources):
        if isinstance(inputs, list):
            image_shape, size_notes = decoded_shape(inputs, shape)
            array = decoded(inputs, image_shape, options, cache)
            layout = Layout(shape if shape and len(shape) < 3 else image_shape)
            notes += size_notes
        else:
            array = inputs
            layout = layout_of(origin, array.shape[1:], shape)
        shape = layout.shape
        limits.check_size(origin, (len(array), *shape), 1)
        all_bytes &= _scanned_as_bytes(origin, array)
        peak = _peak(array)
        known_peak = known_peak or peak
        notes += filter(None, [layout.note, _scale_note(origin, peak, known_peak)])
        arrays.append(array)
        layouts.append(layout)
    dtype = np.dtype(np.uint8 if all_bytes else np.float32)
    return _joined(arrays, layouts, dtype, options, cache), known_peak or 0.0, notes


def _with_files_merged(sources: Sequence[Rows]) -> list[tuple[str, np.ndarray | list[Path]]]:
    """So that a thousand image files on the command line make one file in the cache."""
    merged: list[tuple[str, np.ndarray | list[Path]]] = []
    for rows in sources:
        if not isinstance(rows.inputs, list):
            merged.append((rows.origin, rows.inputs))
        elif merged and isinstance(files := merged[-1][1], list):
            files += rows.inputs
        else:
            merged.append((rows.origin, list(rows.inputs)))
    return merged


def _scanned_as_bytes(origin: str, array: np.ndarray) -> bool:
    """Refuses values that aren't finite in float32, and says whether uint8 holds them all."""
    if array.dtype.kind != "f":
        return np.can_cast(array.dtype, np.uint8) or bool(array.min() >= 0 and array.max() <= 255)
    for rows in store.row_slices(len(array), array.shape[1:]):
        usable = np.abs(array[rows]) <= np.finfo(np.float32).max
        if not usable.all():
            raise InputError(
                f"Row {rows.start + np.argwhere(~usable)[0, 0]} of {origin} (counting from 0) holds NaN or an infinite "
                "value. Inputs must be finite: fill in such values or drop their rows."
            )
    return False


def _peak(array: np.ndarray) -> float:
    sample = array[:: max(1, len(array) // ROWS_TO_SAMPLE)]
    return max(float(sample.max()), -float(sample.min()))


def _scale_note(origin: str, peak: float, known_peak: float) -> str | None:
    if not peak or max(peak / known_peak, known_peak / peak) < SUSPICIOUS_SCALE_RATIO:
        return None
    return (
        f"Values in {origin} reach {peak:g}, but those of the training data reach {known_peak:g}. "
        "Answers will be wrong unless both have the same scale."
    )


def _joined(
    arrays: list[np.ndarray], layouts: list[Layout], dtype: np.dtype, options: ImageOptions, cache: Path
) -> np.ndarray:
    first = layouts[0]
    if len(arrays) == 1 and arrays[0].dtype == dtype and not (first.image or first.channels_first):
        return first.apply(arrays[0], options.resize)

    def pieces() -> Iterator[np.ndarray]:
        for array, layout in zip(arrays, layouts, strict=True):
            for rows in store.row_slices(len(array), array.shape[1:], layout.shape):
                yield layout.apply(array[rows].astype(dtype), options.resize)

    shape = (sum(map(len, arrays)), *first.shape)
    limits.check_size("the data", shape, dtype.itemsize)
    if prod(shape) * dtype.itemsize <= store.IN_MEMORY_BYTES:
        return np.ascontiguousarray(np.concatenate(list(pieces())))
    path = store.cache_path(cache, list(map(_content_key, arrays)), first.shape, options.resize)
    return store.stored(path, shape, dtype, pieces())


def _content_key(array: np.ndarray) -> tuple[object, ...]:
    content = hashlib.sha256()
    for rows in store.row_slices(len(array), array.shape[1:]):
        content.update(array[rows].tobytes())
    return array.shape, array.dtype.str, content.hexdigest()
