"""Takes a `.keras` or `.h5` file apart, without Keras."""

import json
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from qlsearch.errors import InputError

_WEIGHTS_MEMBER = "model.weights.h5"
_SAVE_AGAIN = "Save the whole model with `model.save('model.keras')`."


@dataclass(frozen=True)
class Contents:
    config: dict[str, Any]
    is_keras_2: bool
    loss: str  # lower case, without underscores; empty for a model that was never compiled
    weights_file: Path


def unpack(path: Path, scratch: Path) -> Contents:
    """The format is told from the bytes, as old versions of Keras wrote HDF5 under any name.

    Keras goes by the name, so it gets a copy of the weights in `scratch`.
    """
    if not path.exists():
        raise InputError("there is no such file. Check the path.")
    if path.is_dir():
        raise InputError(f"it is a folder, not a .keras or .h5 file. {_SAVE_AGAIN}")
    # `h5py.is_hdf5` looks further in, and can find the weights inside an archive.
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"\x89HDF":
        return _unpack_hdf5(path, scratch)
    if signature == b"PK\x03\x04":
        return _unpack_archive(path, scratch)
    raise InputError(f"it is neither a .keras nor an .h5 file. {_SAVE_AGAIN}")


def _unpack_hdf5(path: Path, scratch: Path) -> Contents:
    copy = shutil.copyfile(path, scratch / "model.h5")
    _check_self_contained(copy)
    with h5py.File(copy) as file:
        if "model_config" not in file.attrs:
            raise InputError(f"it holds no architecture, perhaps only weights. {_SAVE_AGAIN}")
        config, training = json.loads(file.attrs["model_config"]), json.loads(file.attrs.get("training_config", "{}"))
        return Contents(config, _is_keras_2(file.attrs["keras_version"]), _loss(training), copy)


def _unpack_archive(path: Path, scratch: Path) -> Contents:
    with zipfile.ZipFile(path) as archive:
        config = json.loads(archive.read("config.json"))
        version = json.loads(archive.read("metadata.json"))["keras_version"]
        weights_file = Path(archive.extract(_WEIGHTS_MEMBER, scratch))
    _check_self_contained(weights_file)
    return Contents(config, _is_keras_2(version), _loss(config.get("compile_config") or {}), weights_file)


def _is_keras_2(version: str | bytes) -> bool:
    return version[:2] in ("2.", b"2.")


def _loss(training: dict[str, Any]) -> str:
    loss = training.get("loss")
    if isinstance(loss, dict) and "class_name" in loss:
        loss = loss["config"] if loss["class_name"] == "function" else loss["class_name"]
    return loss.lower().replace("_", "") if isinstance(loss, str) else ""


def _check_self_contained(path: Path) -> None:
    """HDF5 can point at other files, whose bytes would then end up in an exported model."""
    with h5py.File(path) as file:

        def name_if_elsewhere(name: str, link: object) -> str | None:
            if not isinstance(link, h5py.HardLink):
                return name
            item = file[name]
            return name if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else None

        if name := file.visititems_links(name_if_elsewhere):
            raise InputError(f"its entry {name!r} links to data elsewhere, which Keras never writes. {_SAVE_AGAIN}")
