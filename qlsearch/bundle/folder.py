"""Putting a bundle in place of another, whole or not at all."""

import ctypes
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qlsearch.bundle.manifest import read_manifest
from qlsearch.errors import InputError
from qlsearch.files import PARTIAL

_HERE, _EXCHANGE = -100, 2  # AT_FDCWD, and both RENAME_EXCHANGE and RENAME_SWAP


@contextmanager
def new_bundle(out: Path) -> Iterator[Path]:
    """Yields an empty folder that becomes `out`. Files that a user added to the old bundle move to the new one."""
    out = out.resolve()
    if Path.cwd().is_relative_to(out):
        raise InputError(f"--out would replace the working folder. Give a folder inside it, such as {out / 'bundle'}.")
    written_before = _files_of_bundle(out)
    partial = out.with_name(f"{PARTIAL}{uuid.uuid4().hex}")
    partial.mkdir(parents=True)
    try:
        yield partial
        for name in files_in(out):
            if name not in written_before and not (partial / name).exists():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(out / name, partial / name, follow_symlinks=False)
        _swap(partial, out)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def files_in(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _files_of_bundle(out: Path) -> set[str]:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return set()
    try:
        return set(read_manifest(out).files)
    except InputError as error:
        raise InputError(
            f"Won't overwrite {out}. Give a new or empty folder, or an earlier bundle. ({error})"
        ) from None


def _swap(new: Path, out: Path) -> None:
    """Leaves the old bundle, if there is one, at `new`."""
    if out.exists() and not _exchanged(new, out):
        # Where the system can't exchange folders, a kill between two renames leaves the old one beside `out`.
        aside = out.rename(out.with_name(f"{out.name}.replaced-{uuid.uuid4().hex[:8]}"))
        new.rename(out)
        aside.rename(new)
    elif not out.exists():
        new.rename(out)


def _exchanged(first: Path, second: Path) -> bool:
    name = {"linux": "renameat2", "darwin": "renameatx_np"}.get(sys.platform)
    exchange = name and getattr(ctypes.CDLL(None), name, None)
    return bool(exchange and exchange(_HERE, os.fsencode(first), _HERE, os.fsencode(second), _EXCHANGE) == 0)
