"""Runs a qlsearch bundle.

model = Model("bundle")
model.configure(budget_ms=30)
answer = model.predict_scan({"AA:BB:CC:00:11:22": -61})  # None if no known AP was heard
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qlsearch.runtime.names import feature_key
from qlsearch.runtime.points import INFER_CONTEXT, Json, choose_point, controls, timing_plan
from qlsearch.runtime.resize import resized
from qlsearch.runtime.runner import Runner

FORMAT_VERSION = 1


class Answer(NamedTuple):
    label: str
    confidence: float
    position: tuple[float, float] | None  # in metres, on the plane of the survey's coordinates
    building: str | None
    floor: str | None
    path: int  # which of the manifest's `paths` answered


class Model:
    """A bundle, ready to answer. One instance serves one thread."""

    def __init__(self, bundle: str | Path, threads: int = 1) -> None:
        self.manifest = manifest = json.loads((Path(bundle) / "manifest.json").read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{bundle} has format {manifest['format_version']}; this code reads {FORMAT_VERSION}.")
        self.runner = Runner((Path(bundle) / "model.tflite").read_bytes(), threads)
        self.thresholds: Sequence[float] = manifest["thresholds"]
        self._columns = {feature_key(name): column for column, name in enumerate(manifest["features"] or ())}
        self._spellings: dict[str, int | None] = {}
        self._path_ms: list[list[float]] | None = None
        self.set_thresholds(self.thresholds)

    def set_thresholds(self, thresholds: Sequence[float]) -> None:
        if len(thresholds) != len(self.manifest["thresholds"]):
            raise ValueError(f"This model has {len(self.manifest['thresholds'])} exit(s), not {len(thresholds)}.")
        self.thresholds = thresholds
        self.runner.feed(controls(self.manifest, thresholds))

    def configure(self, budget_ms: float | None = None, budget_on: str = "p95") -> Json:
        """Takes the best operating point for this device. Only the first call times anything."""
        if self._path_ms is None:
            feeds, slots = timing_plan(self.manifest)
            medians = [float(np.median(readings)) for readings in self.runner.time(feeds)]
            self._path_ms = [[0.0 if slot is None else medians[slot] for slot in point] for point in slots]
        points = self.manifest["operating_points"]
        point: Json = points[choose_point(points, self._path_ms, budget_ms, budget_on)]
        self.set_thresholds(point["thresholds"])
        return point

    def scan_input(self, scan: Mapping[str, float]) -> np.ndarray:
        """dBm by BSSID, in any letter case. Unknown APs are ignored, as are readings that are not negative."""
        if not self._columns:
            raise ValueError("This model does not take scans.")
        row, spellings = (
            np.full(len(self.manifest["features"]), self.manifest["missing_value"], np.float32),
            self._spellings,
        )
        if len(spellings) > 100_000:  # a phone meets new APs for as long as it runs
            spellings.clear()
        for name, dbm in scan.items():
            if name not in spellings:
                spellings[name] = self._columns.get(feature_key(name))
            column = spellings[name]
            if column is not None and row[column] < dbm < 0:
                row[column] = dbm
        return row

    def image_input(self, image: np.ndarray) -> np.ndarray:
        """RGB, RGBA or grey pixels of any size, brought to the model's shape as its training images were."""
        height, width, channels = self.manifest["input_shape"]
        pixels = np.atleast_3d(np.asarray(image))
        if channels == 1 and pixels.shape[2] >= 3:
            pixels = pixels[..., :3] @ np.array([[0.299], [0.587], [0.114]], np.float32)
        elif channels == 3:
            pixels = np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]
        pixels = resized(pixels[None], (height, width), self.manifest["resize"])[0]
        return pixels[..., ::-1] if self.manifest["channel_order"] == "bgr" else pixels

    def predict_scan(self, scan: Mapping[str, float], context: str | None = None) -> Answer | None:
        return self.predict(self.scan_input(scan), context)

    def predict_image(self, image: np.ndarray, context: str | None = None) -> Answer | None:
        return self.predict(self.image_input(image), context)

    def predict(self, values: np.ndarray, context: str | None = None) -> Answer | None:
        """None means no fix: the scan heard no known AP."""
        manifest, inputs, outputs = self.manifest, self.runner.inputs, self.runner.outputs
        if np.shape(values) != self.runner.input_shape[1:]:
            raise ValueError(f"The model takes the shape {manifest['input_shape']}, not {np.shape(values)}.")
        inputs["input"]()[0] = values
        if "context" in inputs:
            inputs["context"]()[0] = INFER_CONTEXT if context is None else manifest["contexts"].index(context)
        self.runner.invoke()
        if "valid" in outputs and not outputs["valid"]().item():
            return None
        best = int(outputs["probabilities"]().argmax())
        position = None
        if "position" in outputs:
            ((x, y),) = outputs["position"]().tolist()
            position = manifest["origin"][0] + x, manifest["origin"][1] + y
        zone = manifest["zones"][outputs["zone"]().item()] if "zone" in outputs else {}
        confidence, path = outputs["probabilities"]().item(best), outputs["exit"]().item()
        return Answer(manifest["classes"][best], confidence, position, zone.get("building"), zone.get("floor"), path)
