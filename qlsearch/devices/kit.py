"""For a device out of reach: files that a person times there, and a device that reads those times back."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from qlsearch.devices.bake import baked, baked_name
from qlsearch.devices.form import FORM, KIT_FILE, read_form, write_blank_form
from qlsearch.devices.protocol import NotMeasuredError
from qlsearch.errors import InputError
from qlsearch.runtime.runner import Feed
from qlsearch.values import digest

README = f"""\
# Timing kit

Each `.tflite` file here is a model with one path forced, so it takes the same time for any input of numbers.
The files are only for timing. Don't ship them.

1. Time one prediction of each file on your device, after a warm-up, with the threads and accelerator that
   your app will use. In code of your own, first fill the input with zeros: LiteRT leaves it uninitialised, and a
   NaN there takes another path. This tool fills it by itself:

       benchmark_model --graph=FILE.tflite --num_threads=1

   Its last line with `count=` gives `avg=` in microseconds. Divide that by 1000.
2. In `{FORM}`, name the device and its settings under `device`. Replace each `null` with milliseconds:
   one number, as in `0.25`, or better several runs, as in `[0.25, 0.26, 0.24]`, which give a spread.
   A trial that needs a file left at `null` is left out.
3. Run the study's command again with `--device file:{FORM}`, giving the path of the filled form.
"""


def write_kit(folder: Path, jobs: Iterable[tuple[bytes, Sequence[Feed]]]) -> int:
    """Writes a file for each distinct model and forced path, and returns their count."""
    names: dict[str, None] = {}
    try:
        _clear(folder)
        write_blank_form(folder / FORM, [])  # so that an interrupted kit is still known as one
        (folder / "README.md").write_text(README, "utf-8")
        for model, feeds in jobs:
            for feed in feeds:
                if (name := baked_name(model, feed)) not in names:
                    (folder / name).write_bytes(baked(model, feed))
                    names[name] = None
        write_blank_form(folder / FORM, sorted(names))
    except OSError as error:
        raise InputError(f"Can't write a timing kit to {folder}: {error}. Choose another folder.") from None
    return len(names)


def _clear(folder: Path) -> None:
    """Removes the models of an earlier kit, provided that nobody has begun to fill it in."""
    if not folder.exists() or not any(folder.iterdir()):
        return
    try:
        form = read_form(folder / FORM)
    except InputError:
        raise InputError(f"{folder} is neither empty nor a blank timing kit. Choose another folder.") from None
    if form.device or form.readings:
        raise InputError(f"{folder / FORM} is filled in, and would be lost. Choose another folder.")
    for file in folder.iterdir():
        if KIT_FILE.fullmatch(file.name):
            file.unlink()


class FilledKit:
    """The device that a filled form describes. Its threads and accelerator are whatever the person used."""

    is_local = False

    def __init__(self, path: Path) -> None:
        self.path = path / FORM if path.is_dir() else path
        self.form = read_form(self.path)
        if not self.form.readings:
            raise InputError(f"{self.path} has no times yet. The kit's README.md says how to fill it in.")
        if not self.form.device:
            raise InputError(f'Name the device in {self.path}, as in "device": "iPhone 15, 1 thread".')
        self.name = f"{self.form.device} (from {self.path.name})"
        self.identity = digest("file", self.form)

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        names = [baked_name(model, feed) for feed in feeds]
        if missing := [name for name in names if name not in self.form.readings]:
            raise NotMeasuredError(f"{self.path} has no time for {', '.join(missing)}.")
        return [list(self.form.readings[name]) for name in names]

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        return None

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        return None

    def close(self) -> None:
        pass
