"""What qlsearch makes of a user's data or model."""

import tempfile
from contextlib import closing
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from qlsearch.bundle.link import Linker
from qlsearch.bundle.running import announce_quietly
from qlsearch.cost.flops import flops, parameters
from qlsearch.data.dataset import Target
from qlsearch.data.sources import Data, sources_of
from qlsearch.devices.connect import connect
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.devices.timing import measure
from qlsearch.errors import InputError
from qlsearch.graph.cuts import cut_points
from qlsearch.graph.graph import INPUT
from qlsearch.runtime.points import timing_input
from qlsearch.search.store import Store
from qlsearch.search.users_model import float_stages, imported
from qlsearch.search.worker.client import Worker
from qlsearch.verbs.problems import Given, describe_split

_MODEL_SUFFIXES = (".keras", ".h5", ".hdf5")


def inspect(
    source: Data,
    *,
    test: Data = None,
    target: Target | None = None,
    seed: int = 0,
    device: str = "host",
    threads: int = 1,
    accelerator: str = "cpu",
    **reading: Any,
) -> dict[str, Any]:
    """For a Keras file, its cut points with their costs. For data, how it is read and split. Nothing is stored."""
    sources = sources_of(source)
    if not sources:
        raise InputError("Give a Keras file or data to inspect.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        store = Store(Path(scratch))
        if isinstance(sources[0], str) and sources[0].lower().endswith(_MODEL_SUFFIXES):
            return _model(Path(sources[0]), store, device, DeviceOptions(threads=threads, accelerator=accelerator))
        data = Given.of(source, test, reading).dataset(store, seed, target).summary
    parts = dict(zip(("train", "rank", "confirm", "test"), data.part_sizes, strict=True))
    facts = data.model_dump(mode="json", include={"input_shape", "features", "contexts", "held_out", "reading"})
    notes = [*data.notes, describe_split(data)]
    return {
        "kind": "data",
        "task": data.task.name,
        "classes": data.targets.classes,
        "rows": parts,
        "notes": notes,
    } | facts


def _model(path: Path, store: Store, device: str, options: DeviceOptions) -> dict[str, Any]:
    with closing(connect(device, options)) as meter:
        with Worker() as worker:
            model = imported(path, store, worker)
            graph = model.graph
            ends = [*cut_points(graph), graph.output]
            pieces = [graph.between(start, end) for start, end in pairwise([INPUT, *ends])]
            stages = float_stages(pieces, model, store, worker)
        announce_quietly()
        linker, feeds = (
            Linker(store.stage, graph.input_shape, False),
            [{"input": timing_input(graph.input_shape, False)}],
        )
        timings = [measure(meter, linker.logits_model(stages[: count + 1]), feeds)[0] for count in range(len(stages))]
    columns = {
        "layer": ends,
        "shape": [graph.shapes[end] for end in ends],
        "flops": accumulate(map(flops, pieces)),
        "parameters": accumulate(sum(parameters(piece).values()) for piece in pieces),
        "latency_ms": [timing.ms for timing in timings],
    }
    *cuts, whole = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return {"kind": "model", "input_shape": graph.input_shape, "device": meter.name, "cuts": cuts, "whole": whole}
