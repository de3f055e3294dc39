"""manifest.json: all that an app must know to feed the file and read its answers."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from qlsearch.bundle.running import announce_quietly
from qlsearch.data.targets import Targets, Zone
from qlsearch.errors import InputError
from qlsearch.files import written_atomically
from qlsearch.policy.policy import Method
from qlsearch.runtime.model import FORMAT_VERSION
from qlsearch.runtime.runner import Runner
from qlsearch.values import Frozen

MANIFEST, MODEL = "manifest.json", "model.tflite"
OLDEST_LITERT = "2.5.1"


class PathInfo(Frozen):
    exit: int | None  # the index into `thresholds` of the exit that answers; None at the end of the network
    passed: tuple[int, ...]  # the exits before it
    context: int | None
    flops: int  # with every exit before it on


class OperatingPoint(Frozen):
    thresholds: tuple[float, ...]
    shares: tuple[float, ...]  # of the calibration inputs, by path
    calibration_error: float
    test_error: float | None
    keeps_accuracy: bool  # whether it passed the test against the reference
    latency_ms: float  # the mean, on `device`
    estimated: bool = False  # whether that comes from the times of the paths under other thresholds


class Manifest(Frozen):
    format_version: int = FORMAT_VERSION
    oldest_litert: str = OLDEST_LITERT
    task: Literal["classification", "localization"]
    input_shape: tuple[int, ...]  # without the batch axis
    features: tuple[str, ...] | None  # surveys: the APs, in the input's order
    missing_value: float | None
    resize: str | None  # images: stretch, crop or pad
    channel_order: str | None
    input_scaling: dict[str, Any] | None  # what the file itself applies, so that an app must not
    classes: tuple[str, ...]
    origin: tuple[float, float] | None
    places: tuple[tuple[float, float], ...] | None  # where each class is, in metres from `origin`
    zones: tuple[Zone, ...]
    class_zones: tuple[int, ...]
    contexts: tuple[str, ...]
    method: Method
    thresholds: tuple[float, ...]
    paths: tuple[PathInfo, ...]
    operating_points: tuple[OperatingPoint, ...]
    max_drop: float
    device: str
    figures: dict[str, Any]
    target: Literal["position", "zone", "label"] | None
    reading: dict[str, Any]  # how the training data was read
    stages: tuple[dict[str, Any], ...] = ()  # with --stages: the files of each path
    files: tuple[str, ...] = ()  # all that the export wrote

    @property
    def targets(self) -> Targets:
        return Targets(**{name: getattr(self, name) for name in Targets.model_fields})


def write_manifest(bundle: Path, manifest: Manifest) -> None:
    with written_atomically(bundle / MANIFEST) as partial:
        partial.write_text(manifest.model_dump_json(indent=1), "utf-8")


def read_bundle(bundle: Path) -> tuple[Manifest, bytes]:
    manifest = read_manifest(bundle)
    try:
        model = (bundle / MODEL).read_bytes()
        announce_quietly()
        shape = Runner(model).input_shape[1:]
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{bundle / MODEL} is missing or damaged: {error}. Export it again.") from None
    if shape != manifest.input_shape:
        raise InputError(f"{bundle / MODEL} is not the file that its {MANIFEST} describes. Export it again.")
    return manifest, model


def read_manifest(bundle: Path) -> Manifest:
    try:
        content = json.loads((bundle / MANIFEST).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{bundle} has format {content['format_version']}, and this qlsearch reads up to {FORMAT_VERSION}. "
                "Upgrade qlsearch."
            )
        return Manifest.model_validate(content)
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{bundle} is not a bundle: it has no {MANIFEST}. `qlsearch export` writes one.") from None
    except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, KeyError, TypeError) as error:
        raise InputError(f"{bundle / MANIFEST} is damaged or is not qlsearch's: {str(error)[:300]}") from None
