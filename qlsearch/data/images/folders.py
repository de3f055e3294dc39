"""Which image files a folder holds, and what their places say about parts, classes and contexts."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from qlsearch.data.images import limits
from qlsearch.data.images.decode import SUFFIXES, is_image_file
from qlsearch.data.images.rows import Part, Rows
from qlsearch.errors import InputError

TRAIN_FOLDERS = ("train", "training")
TEST_FOLDERS = ("test", "testing", "val", "valid", "validation")  # in order of preference
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz", ".zip")
FILES_TO_GLANCE_AT = 2000


def holds_images(folder: Path) -> bool:
    """False for a survey that comes with a few floor plans."""
    files = list(islice(_files(folder), FILES_TO_GLANCE_AT))
    images = list(filter(is_image_file, files))
    tables = sum(file.suffix.lower() in TABLE_SUFFIXES for file in files)
    return len(images) > 10 * tables or len({image.parent for image in images} - {folder}) > 1


def read_folder(folder: Path, part: Part, classes: Collection[str] = ()) -> Rows | None:
    """`classes`, if known, tells class/subfolder/ from context/class/. It never changes the files or their order."""
    root = _unwrapped(folder)
    children = {child.name.lower(): child for child in _subfolders(root)}
    train = [children[name] for name in TRAIN_FOLDERS if name in children]
    tests = [children[name] for name in TEST_FOLDERS if name in children]
    if not (train and tests):  # alone, "train" may well be a class
        return _rows(root, classes) if part == "train" else None
    test = next(filter(_subfolders, tests), tests[0])  # competitions ship a test/ without labels
    rows = _rows(_unwrapped(train[0] if part == "train" else test), classes)
    if unused := [child.name for child in children.values() if child not in (train[0], test)]:
        note = f"Trains on {train[0].name!r} and tests on {test.name!r}; not used: {unused[:5]}."
        return replace(rows, notes=(*rows.notes, note))
    return rows


def _rows(root: Path, classes: Collection[str]) -> Rows:
    origin = str(root)
    files = list(islice(filter(is_image_file, _files(root)), limits.MAX_ROWS + 1))
    if not files:
        raise InputError(f"{root} holds no images. Expected a folder per class, with files in {', '.join(SUFFIXES)}.")
    filed = [file for file in files if file.parent != root]
    loose = len(files) - len(filed)
    if loose >= len(filed):
        return Rows(origin, files)
    notes = (f"Skipped {loose:,} image(s) outside the class folders.",) if loose else ()
    places = [file.parts[len(root.parts) : -1] for file in filed]
    outer = np.array([place[0] for place in places])
    if _are_contexts_and_classes(set(places), classes):
        return Rows(origin, filed, np.array([place[1] for place in places]), contexts=outer, notes=notes)
    # Keras gives an empty folder an output too.
    return Rows(origin, filed, outer, tuple(child.name for child in _subfolders(root)), notes=notes)


def _are_contexts_and_classes(places: set[tuple[str, ...]], classes: Collection[str]) -> bool:
    if any(len(place) != 2 for place in places):
        return False
    outer, inner = (set(names) for names in zip(*places, strict=True))
    if outer.issubset(classes) and not inner.issubset(classes):
        return False
    return len(inner) > 1  # cat/images/ and dog/images/ are two classes


def _unwrapped(folder: Path) -> Path:
    """Steps into the lone folder that unpacking an archive tends to leave."""
    children = _subfolders(folder)
    if len(children) == 1 and _subfolders(children[0]) and not any(map(is_image_file, _entries(folder))):
        return _unwrapped(children[0])
    return folder


def _files(folder: Path, depth: int = 0) -> Iterator[Path]:
    limits.refuse_past(limits.MAX_FOLDER_DEPTH, depth, f"Folder levels at {folder}", "Look for a link that loops.")
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _files(entry, depth + 1)
        else:
            yield entry


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[Path]:
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith(".") and entry.name != "__MACOSX")
    return sorted(visible, key=os.fspath)
