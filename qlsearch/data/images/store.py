"""Arrays that are written once to the cache, a piece at a time, and then mapped."""

from collections.abc import Iterable, Iterator
from math import prod
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from qlsearch.data.images.options import Shape
from qlsearch.files import written_atomically
from qlsearch.values import digest

IN_MEMORY_BYTES = 256 * 2**20
VALUES_PER_PIECE = 2**22
FORMAT_VERSION = 1  # raise it when decoding or resizing changes, so that old files miss


def cache_path(cache: Path, *key: object) -> Path:
    return cache / f"inputs-{digest(FORMAT_VERSION, *key)}.npy"


def fingerprint(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path.absolute()), status.st_size, status.st_mtime_ns


def row_slices(rows: int, *shapes: Shape) -> Iterator[slice]:
    """Runs of rows that are small in memory in each of `shapes`."""
    step = max(1, VALUES_PER_PIECE // max(map(prod, shapes)))
    return (slice(start, start + step) for start in range(0, rows, step))


def stored(path: Path, shape: Shape, dtype: DTypeLike, pieces: Iterable[np.ndarray]) -> np.ndarray:
    """A read-only map of the array made of `pieces`, which are drawn only if `path` doesn't exist yet."""
    if not path.exists():
        # Plain writes, because a full disk kills a process that writes through a map.
        with written_atomically(path) as partial, partial.open("wb") as file:
            npy.write_array_header_1_0(file, {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape})
            for piece in pieces:
                file.write(piece.astype(dtype, copy=False).tobytes())
    return npy.open_memmap(path, mode="r")
