"""timings.json: the form of a timing kit, which a person fills in."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qlsearch.errors import InputError
from qlsearch.files import written_atomically

FORM = "timings.json"
KIT_FILE = re.compile(r"[0-9a-f]{24}\.tflite")
_MARK = "qlsearch_timing_kit"


@dataclass(frozen=True)
class Form:
    device: str
    readings: dict[str, list[float]]  # milliseconds by file name, without the blanks


def write_blank_form(path: Path, names: list[str]) -> None:
    with written_atomically(path) as partial:
        partial.write_text(json.dumps({_MARK: 1, "device": "", "milliseconds": dict.fromkeys(names)}, indent=2) + "\n")


def read_form(path: Path) -> Form:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. `export --timing-kit` writes the form.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Write times as 0.25, without a unit.") from None
    if not isinstance(content, dict) or content.get(_MARK) != 1:
        raise InputError(f"{path} is not the form of a timing kit. `export --timing-kit` writes one.")
    device, entries = content.get("device") or "", content.get("milliseconds")
    if not isinstance(device, str) or not isinstance(entries, dict):
        raise InputError(f'{path} must keep "device", a name in quotes, and "milliseconds", a time for each file.')
    filled = {name: _readings(path, name, entry) for name, entry in entries.items() if entry not in (None, "", [])}
    return Form(" ".join(device.split()), filled)


def _readings(path: Path, name: str, entry: Any) -> list[float]:
    if not KIT_FILE.fullmatch(name):
        raise InputError(f"In {path}, {name!r} is not the name of a kit's file. Keep the names as they were written.")
    values = entry if isinstance(entry, list) else [entry]
    if not all(type(value) in (int, float) and 0 < value < math.inf for value in values):
        raise InputError(
            f"In {path}, {name} has {json.dumps(entry)}. Give milliseconds above zero, without quotes or a unit, "
            "as in 0.25 or [0.25, 0.26, 0.24]. Leave null for a file that you didn't time."
        )
    return [float(value) for value in values]
