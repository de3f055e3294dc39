"""A bundle's README. It holds no name from the user's files; those are in the manifest."""

from qlsearch.bundle.manifest import Manifest
from qlsearch.data.tasks import task_of
from qlsearch.runtime.points import latency

_SNIPPET = """\
## Run it

`model.tflite` does everything: preprocessing, early exits and decoding. It needs LiteRT {oldest} or later.

```python
import json
import numpy as np
from ai_edge_litert.interpreter import Interpreter

manifest = json.load(open("manifest.json", encoding="utf-8"))
run = Interpreter("model.tflite").get_signature_runner()
{fill}
outputs = run(input=values{controls})
{read}
```

`golden/cases.json` lists made-up inputs (little-endian float32) with their outputs, for your app's tests. int8 rounds
differently from one CPU to the next, so allow a few percent.
`qlsearch export --target python|android|web` adds a helper.
"""
_FILL_SCAN = """\
scan = {manifest["features"][0]: -61}  # dBm by AP
values = np.float32([[scan.get(ap, manifest["missing_value"]) for ap in manifest["features"]]])"""
_FILL_ARRAY = 'values = np.zeros([1, *manifest["input_shape"]], np.float32)  # raw values, as in the training data'
_READ_POSITION = 'print(outputs["position"][0] + np.array(manifest["origin"]) if outputs["valid"][0] else "no fix")'
_READ_CLASS = 'print(manifest["classes"][outputs["probabilities"].argmax()]{})'


def readme(manifest: Manifest, remarks: list[str], sections: list[str]) -> str:
    figures, describe = manifest.figures, task_of(manifest.targets).describe
    zone_rate = figures["test_zone_rate"]
    table = {
        "Network": figures["network"],
        "Test error": describe(figures["test_error"]),
        "Right building and floor": None if zone_rate is None else f"{zone_rate:.1%}",
        "Mean latency": f"{figures['latency_ms']:.3g} ms",
        "95th percentile": f"{latency(figures['shares'], figures['path_ms'], 'p95'):.3g} ms",
        "FLOPs on the longest path": f"{figures['flops']:,}",
        "Size": f"{figures['size_bytes']:,} bytes",
    }
    rows = "\n".join(f"| {name} | {value} |" for name, value in table.items() if value is not None)
    controls = ', thresholds=np.float32(manifest["thresholds"])' * bool(manifest.thresholds)
    snippet = _SNIPPET.format(
        oldest=manifest.oldest_litert,
        fill=_FILL_SCAN if manifest.features else _FILL_ARRAY,
        controls=controls + ", context=np.int32([-1])" * bool(manifest.contexts),
        read=_READ_POSITION
        if manifest.origin
        else _READ_CLASS.format(' if outputs["valid"][0] else "no fix"' * bool(manifest.features)),
    )
    head = f"# A qlsearch bundle\n\n| Figure | Value |\n|---|---|\n{rows}\n"
    notes = " ".join(["Latencies were measured on the manifest's `device`.", *remarks]) + "\n"
    return "\n".join([head, notes, snippet, *sections])
