"""Runs a qlsearch bundle.

model = Model("bundle")
model.configure(budget_ms=30)
answer = model.predict_scan({"AA:BB:CC:00:11:22": -61})  # None if no known AP was heard
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
        self.path_ms: list[list[float]] | None = None  # by operating point and path; `configure` measures it if unset
        self._shape = tuple(manifest["input_shape"])
        self._columns = {feature_key(name): column for column, name in enumerate(manifest["features"] or ())}
        self._silence = np.full(self._shape, manifest["missing_value"] or 0, np.float32)
        self._spellings: dict[str, int | None] = {}
        self.set_thresholds(manifest["thresholds"])

    def set_thresholds(self, thresholds: Sequence[float]) -> None:
        if len(thresholds) != len(self.manifest["thresholds"]):
            raise ValueError(f"This model has {len(self.manifest['thresholds'])} exit(s), not {len(thresholds)}.")
        self.runner.feed(controls(self.manifest, thresholds))
        self.thresholds = list(thresholds)

    def configure(self, budget_ms: float | None = None, budget_on: str = "p95") -> Json:
        """Takes the best operating point for this device. Only the first call times anything."""
        if self.path_ms is None:
            feeds, slots = timing_plan(self.manifest)
            try:
                medians = [float(np.median(readings)) for readings in self.runner.time(feeds)]
            finally:
                self.set_thresholds(self.thresholds)  # timing leaves one path forced
            self.path_ms = [[0.0 if slot is None else medians[slot] for slot in point] for point in slots]
        points = self.manifest["operating_points"]
        point: Json = points[choose_point(points, self.path_ms, budget_ms, budget_on)]
        self.set_thresholds(point["thresholds"])
        return point

    def scan_input(self, scan: Mapping[str, float]) -> np.ndarray:
        """dBm by BSSID, in any letter case. Unknown APs are ignored, as are readings that are not negative."""
        if not self._columns:
            raise ValueError("This model does not take scans.")
        row, spellings = self._silence.copy(), self._spellings
        if len(spellings) > 100_000:  # a phone meets new APs for as long as it runs
            spellings.clear()
        cells: Any = row.data  # a memoryview reaches single values much faster than numpy does
        for name, dbm in scan.items():
            try:
                column = spellings[name]
            except KeyError:
                column = spellings[name] = self._columns.get(feature_key(name))
            if column is not None and cells[column] < dbm < 0:
                cells[column] = dbm
        return row

    def image_input(self, image: np.ndarray) -> np.ndarray:
        """RGB, RGBA or grey pixels of any size, brought to the model's shape as its training images were."""
        if len(self._shape) < 2 or self._shape[2:] not in ((), (1,), (3,), (4,)):
            raise ValueError("This model does not take images.")
        pixels = np.asarray(image)
        if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (2,), (3,), (4,)) or not pixels.size:
            raise ValueError(f"An image is (height, width) or (height, width, 1 to 4 channels), not {pixels.shape}.")
        channels = self._shape[2] if len(self._shape) == 3 else 1
        pixels = _with_channels(np.atleast_3d(pixels), channels)
        pixels = resized(pixels[None], self._shape[:2], self.manifest["resize"])[0]
        if self.manifest["channel_order"] == "bgr" and channels > 1:
            pixels = pixels[..., [2, 1, 0, 3][:channels]]
        return pixels.reshape(self._shape)

    def predict_scan(self, scan: Mapping[str, float], context: str | None = None) -> Answer | None:
        return self.predict(self.scan_input(scan), context)

    def predict_image(self, image: np.ndarray, context: str | None = None) -> Answer | None:
        return self.predict(self.image_input(image), context)

    def predict(self, values: np.ndarray, context: str | None = None) -> Answer | None:
        """None means no fix: the scan heard no known AP."""
        manifest, inputs, outputs = self.manifest, self.runner.inputs, self.runner.outputs
        values = np.asarray(values)
        if values.shape != self._shape:
            raise ValueError(f"The model takes the shape {self._shape}, not {values.shape}.")
        if context is not None and context not in manifest["contexts"]:
            known = ", ".join(manifest["contexts"]) or "none"
            raise ValueError(f"Unknown context {context!r}. This model has: {known}.")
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


def _with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    """As Pillow converts between L, LA, RGB and RGBA, since it decoded the training images."""
    own = pixels.shape[2]
    if own == channels:
        return pixels
    if channels == 1 and own >= 3:
        grey = pixels[..., :3] @ (np.array([[19595], [38470], [7471]]) / 65536)
        return (grey + 0.5).astype(np.uint8) if pixels.dtype == np.uint8 else grey.astype(np.float32)
    colours = pixels[..., :3] if own >= 3 else pixels[..., :1].repeat(min(channels, 3), axis=2)
    if channels < 4:
        return colours
    return np.dstack([colours, pixels[..., 1:] if own == 2 else np.full_like(pixels[..., :1], 255)])
