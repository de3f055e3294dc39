"""cDeepArch's networks at the edge of a budget."""

import math
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, Field, field_validator

from qlsearch.cost.flops import flops, parameters
from qlsearch.cost.planner import ALPHA, BETAS, Design, Sized, size_layers, with_output
from qlsearch.errors import InputError, NothingFitsError
from qlsearch.files import written_atomically
from qlsearch.graph.graph import Graph
from qlsearch.graph.sketch import ShapeError, Sketch
from qlsearch.space.budget import parse_budgets, show
from qlsearch.space.families.cdeeparch import Fraction, Separation
from qlsearch.space.families.family import Choices, Count
from qlsearch.space.files import space_path
from qlsearch.values import Frozen, as_texts, validated

KERNELS = (3, 5, 7)
_FIRST_PROBE, _LARGEST_PROBE = 1e7, 2e8  # FLOPs

_Listed = BeforeValidator(lambda given: re.split(r"[,xX]", given) if isinstance(given, str) else given)
Planned = tuple[Design, list[Sized], Graph]


class _Request(Frozen):
    input: Annotated[tuple[Count, ...], _Listed]
    classes: Annotated[int, Field(ge=2)]
    alpha: Fraction
    beta: Annotated[tuple[Fraction, ...], _Listed]
    kernel: Annotated[Choices[Annotated[int, Field(ge=1, le=31)]], _Listed]
    separation: Separation
    late_pooling: bool

    @field_validator("input")
    @classmethod
    def _check_axes(cls, shape: tuple[int, ...]) -> tuple[int, ...]:
        if len(shape) not in (2, 3):
            raise ValueError("give a shape with its channels, such as 32x32x3 or 128x6; 520 APs are 23x23x1.")
        return shape

    @field_validator("beta")
    @classmethod
    def _check_shares(cls, shares: tuple[float, ...]) -> tuple[float, ...]:
        if len(shares) != len(BETAS) or sum(shares) > 1 + 1e-9:
            raise ValueError("give three shares that add up to 1 at most, such as 0.2,0.6,0.2.")
        return shares

    def networks(self, budget: float) -> list[Planned]:
        start = Sketch(self.input)
        start.add("Rescaling")  # as the search will put in front
        found, reasons = [], []
        for kernels in product(self.kernel, repeat=len(self.beta)):
            design = Design(budget, kernels, self.alpha, self.beta, self.separation, self.late_pooling)
            try:
                layers = size_layers(start, design, self.classes)
            except ShapeError as error:
                reasons.append(f"With kernels of {', '.join(map(str, kernels))}, {error}.")
                continue
            sketch = with_output(start, design, [layer.convolution for layer in layers], self.classes)
            found.append((design, layers, sketch.graph()))
        if not found:
            raise NothingFitsError(f"No network fits {show('flops', budget)}. {reasons[0]}")
        return found


def plan(
    budget: str | Sequence[str],
    input: str | Sequence[int],
    classes: int,
    *,
    alpha: float = ALPHA,
    beta: str | Sequence[float] = BETAS,
    kernel: str | int | Sequence[int] = KERNELS,
    separation: str | int = "none",
    late_pooling: bool = True,
    device: str = "host",
    threads: int = 1,
    accelerator: str = "cpu",
    out: str | Path | None = None,
) -> dict[str, Any]:
    """For each choice of kernel sizes, the most feature maps within the budget. `out` gets them as a search space.

    >>> [layer["filters"] for layer in plan("1e8flops", "32x32x3", 10, kernel=5)["networks"][0]["layers"]]
    [102, 18, 207]
    """
    arguments = locals()
    request = validated(_Request, **{name: arguments[name] for name in _Request.model_fields})
    limits = parse_budgets(as_texts(budget)).limits
    if not limits or limits.keys() - {"flops", "time"}:
        raise InputError("A plan needs a budget of FLOPs or time, such as 1e8flops or 30ms. `optimize` takes others.")
    if out is not None and Path(out).is_dir():
        raise InputError(f"--out {out} is a folder. Give a file, such as {Path(out, 'space.yaml')}.")
    timed = _timed(request, limits["time"], device, threads, accelerator) if "time" in limits else None
    most = min(limits.get("flops", math.inf), timed["flops"] if timed else math.inf)
    networks = request.networks(most)
    if out is not None:
        with written_atomically(Path(out)) as partial:
            partial.write_text(_space(request, [design for design, *_ in networks]), "utf-8")
    return request.model_dump(mode="json") | {
        "budget_flops": most,
        "estimate": timed,
        "space": out and str(out),
        "networks": [_described(*network) for network in networks],
    }


def _timed(request: _Request, ms: float, spec: str, threads: int, accelerator: str) -> dict[str, Any]:
    """The FLOPs that fit a time. Throughput depends on shape, so the probes are planned networks of about that size."""
    from qlsearch.devices.connect import connect
    from qlsearch.devices.protocol import DeviceOptions
    from qlsearch.reporting.throughput import throughput

    def probes(budget: float) -> list[Graph]:
        try:
            graphs = [graph for *_, graph in request.networks(budget)]
        except NothingFitsError:
            if budget > 1e4 * _LARGEST_PROBE:
                raise
            return probes(4 * budget)
        # A narrow layer wastes most of a vector instruction, and many maps cost memory traffic: time both extremes.
        graphs.sort(key=lambda graph: max(layer.shape[-1] for layer in graph.layers if len(layer.shape) > 1))
        return graphs[:: max(1, len(graphs) - 1)]

    with closing(connect(spec, DeviceOptions(threads=threads, accelerator=accelerator))) as device:
        rough = throughput(device, probes(_FIRST_PROBE)[0])
        slowest = min(throughput(device, graph) for graph in probes(min(ms * rough, _LARGEST_PROBE)))
    return {"device": device.name, "budget_ms": ms, "flops_per_ms": slowest, "flops": float(f"{ms * slowest:.3g}")}


def _described(design: Design, layers: list[Sized], graph: Graph) -> dict[str, Any]:
    return {
        "kernels": list(design.kernels),
        "layers": [
            asdict(layer.convolution)
            | {"flops": layer.flops, "allowance": layer.allowance, "narrowed": layer.is_narrowed}
            for layer in layers
        ],
        "flops": flops(graph),
        "parameters": sum(parameters(graph).values()),
    }


def _space(request: _Request, designs: list[Design]) -> str:
    """Trained and compressed as the preset is. Exits and routing would add work that the plan has no room for."""
    preset = yaml.safe_load(space_path("cdeeparch").read_bytes())
    budget, kernels = designs[0].budget, zip(*(design.kernels for design in designs), strict=True)
    family = {
        "flops": budget,
        "alpha": request.alpha,
        **{f"beta{number}": share for number, share in enumerate(request.beta, 1)},
        **{f"kernel{number}": list(dict.fromkeys(sizes)) for number, sizes in enumerate(kernels, 1)},
        "separation": request.separation,
        "late_pooling": request.late_pooling,
    }
    shape = "x".join(map(str, request.input))
    space = {
        "description": f"Planned for {show('flops', budget)}, an input of {shape} and {request.classes} classes.",
        "backbones": {"cdeeparch": family},
        "exits": {"count": 0, "scouts": 0},
        **{section: preset[section] for section in ("compression", "training")},
    }
    return yaml.safe_dump(space, sort_keys=False, default_flow_style=None, width=120)
