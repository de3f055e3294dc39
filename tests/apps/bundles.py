"""Small bundles with random weights, for the cases that a quick search doesn't produce: routers and awkward names."""

from itertools import pairwise
from math import prod
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qlsearch.bundle.builder import INT, ModelBuilder
from qlsearch.bundle.link import Linker
from qlsearch.bundle.manifest import MANIFEST, MODEL, Manifest, OperatingPoint, PathInfo
from qlsearch.bundle.tree import Gate, Leaf, Router, paths_of
from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.targets import Targets, Zone

MARKUP = '<img src="x" onerror="document.title=1">'
NAMED_APS = ("Straße 5", "ΟΔΟΣ", "k\u0131z", "kiz", "__proto__", "WAP-001", "Café", MARKUP)
APS = (*(f"0a:1b:2c:3d:0e:{number:02x}" for number in range(32)), *NAMED_APS)
CLASSES = (*(f"{MARKUP} {number}" for number in range(6)),)
PLACES = Targets(
    classes=CLASSES,
    places=tuple((10.0 * (number % 3), 7.0 * (number // 3)) for number in range(6)),
    origin=(-7600.25, 4864900.5),
    zones=(Zone(floor="1"), Zone(building=MARKUP, floor="2")),
    class_zones=(0, 0, 0, 1, 1, 1),
)
CONTEXTS = ("east", "west")
# Paths: east's exit, east's end, west's exit, west's end. Each end is far slower than the exit before it.
_TREE = Router(
    head=Leaf(stages=("router",)),
    branches=tuple(Gate(stages=(), head=Leaf(stages=(f"{c} scout",)), rest=Leaf(stages=(c,))) for c in CONTEXTS),
)
_POINTS = (
    ((-1, -1), (0, 0.5, 0, 0.5), 2.0, True),
    ((0.4, -1), (0.2, 0.3, 0, 0.5), 2.0, True),
    ((0.6, 0.6), (0.45, 0.05, 0.5, 0), 2.5, False),
    ((0.8, 0.8), (0.48, 0.02, 0.48, 0.02), 2.5, False),
    ((1, 1), (0.5, 0, 0.5, 0), 4.0, False),
)


def _stage(shape: tuple[int, ...], widths: tuple[int, ...], seed: int) -> bytes:
    random, builder = np.random.default_rng(seed), ModelBuilder()
    graph = builder.main
    raw = graph.tensor((1, *shape))
    tensor = graph.op("RESHAPE", raw, graph.constant([1, prod(shape)], INT), shape=(1, prod(shape)))
    for layer, (before, after) in enumerate(pairwise((prod(shape), *widths))):
        weights = random.normal(size=(after, before)) / before**0.5 / (1 if layer else 20)
        constants = graph.constant(weights - weights.mean(1, keepdims=True)), graph.constant(np.zeros(after))
        options = schema.FullyConnectedOptionsT()
        tensor = graph.op("FULLY_CONNECTED", tensor, *constants, shape=(1, after), options=options)
    return builder.finish({"input": raw}, {"logits": tensor})


def _write(folder: Path, tree: Router | Leaf, shape: tuple[int, ...], targets: Targets, **fields: object) -> Path:
    def stage(name: str) -> bytes:
        widths = (2,) if name == "router" else (1024, 1024, 6) if name in CONTEXTS else (6,)
        return _stage(shape, widths, seed=sum(name.encode()))

    points = _POINTS if tree is _TREE else [((), (1,), 0.1, True)]
    defaults = dict.fromkeys(("features", "missing_value", "resize", "channel_order", "input_scaling", "target"))
    manifest = Manifest(
        **(defaults | targets.model_dump() | fields),
        task="localization" if targets.places else "classification",
        input_shape=shape,
        contexts=CONTEXTS if tree is _TREE else (),
        method="margin",
        thresholds=points[len(points) // 2][0],
        paths=[PathInfo(exit=p.exit, passed=p.passed, context=p.context, flops=1) for p in paths_of(tree)],
        operating_points=[
            OperatingPoint(thresholds=t, shares=s, calibration_error=e, test_error=e, keeps_accuracy=k, latency_ms=1)
            for t, s, e, k in points
        ],
        max_drop=0.05,
        device="host",
        figures={},
        reading={},
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
    (folder / MODEL).write_bytes(Linker(stage, shape, "features" in fields).link(tree, "margin", targets))
    return folder


def routed_survey(folder: Path) -> Path:
    return _write(folder, _TREE, (len(APS),), PLACES, features=APS, missing_value=NOT_HEARD)


def plain_images(folder: Path, shape: tuple[int, ...], resize: str = "stretch", channel_order: str = "rgb") -> Path:
    leaf, targets = Leaf(stages=("only",)), Targets(classes=CLASSES)
    return _write(folder, leaf, shape, targets, resize=resize, channel_order=channel_order)


def random_scans(count: int) -> list[dict[str, int]]:
    random = np.random.default_rng(0)
    return [{APS[ap]: int(random.integers(-95, -30)) for ap in random.choice(len(APS), 9)} for _ in range(count)]
