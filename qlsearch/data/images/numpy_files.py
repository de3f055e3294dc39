"""Rows from .npz and .npy files. Nothing is ever unpickled."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from qlsearch.data.images import limits, store
from qlsearch.data.images.rows import Part, Rows
from qlsearch.errors import InputError
from qlsearch.files import written_atomically

KEY_ENDINGS = {"train": ("_train", ""), "test": ("_test", "_val")}


def read_npy(path: Path) -> Rows:
    with _named_if_damaged(path), path.open("rb") as file:
        _checked_bytes(file, str(path))
        return Rows(str(path), npy.open_memmap(path, mode="r"))


def read_npz(path: Path, part: Part, cache: Path) -> Rows | None:
    with _named_if_damaged(path), ZipFile(path) as archive:
        members = {name.removesuffix(".npy").lower(): name for name in archive.namelist()}
        ending = next((ending for ending in KEY_ENDINGS[part] if f"x{ending}" in members), None)
        if ending is None and part == "test":
            return None
        if ending is None:
            raise InputError(
                f"{path} holds {list(members)[:10]}, but no x_train or x. "
                "Save it with np.savez(file, x_train=inputs, y_train=labels)."
            )

        def optional(key: str) -> np.ndarray | None:
            return _in_memory(archive, members[key]) if key in members else None

        def names(key: str) -> tuple[str, ...] | None:
            array = optional(key)
            return None if array is None else tuple(array.astype(np.dtypes.StringDType()).ravel().tolist())

        return Rows(
            origin=f"{path} (x{ending})",
            inputs=_inputs(archive, members[f"x{ending}"], path, cache),
            labels=optional(f"y{ending}"),
            class_names=names("class_names"),
            contexts=optional(f"context{ending}"),
            context_names=names("context_names"),
        )


def _inputs(archive: ZipFile, member: str, path: Path, cache: Path) -> np.ndarray:
    size = _member_bytes(archive, member)
    if size <= store.IN_MEMORY_BYTES:
        return _in_memory(archive, member)
    unpacked = store.cache_path(cache, store.fingerprint(path), member, archive.getinfo(member).CRC)
    if not unpacked.exists():
        with written_atomically(unpacked) as partial, partial.open("wb") as target, archive.open(member) as source:
            shutil.copyfileobj(source, target)
    return npy.open_memmap(unpacked, mode="r")


def _in_memory(archive: ZipFile, member: str) -> np.ndarray:
    size = _member_bytes(archive, member)
    limits.refuse_past(limits.MAX_LABEL_BYTES, size, f"Bytes of {member}", "Save labels as integers, not one-hot.")
    with archive.open(member) as file:
        return npy.read_array(file, allow_pickle=False)


def _member_bytes(archive: ZipFile, member: str) -> int:
    with archive.open(member) as file:
        size = _checked_bytes(file, f"{member} of {archive.filename}")
        if file.tell() + size != archive.getinfo(member).file_size:
            raise BadZipFile(f"{member} is not the size that its header gives")
    return size


def _checked_bytes(file: IO[bytes], origin: str) -> int:
    """The size of an array, from its header alone."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{origin} holds Python objects, and loading those could run code. Save inputs as one numeric array "
            "(images of different sizes go in a folder per class) and text with .astype(str)."
        )
    limits.check_size(origin, shape, dtype.itemsize)
    return prod(shape) * dtype.itemsize


@contextmanager
def _named_if_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path} is damaged or is not a NumPy {path.suffix} file ({error}). Copy or save it again."
        ) from error
