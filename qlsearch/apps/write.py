"""Adds an app helper to a bundle. Its files are the same for every model, so no user's text becomes source code."""

import shutil
from pathlib import Path
from typing import Literal

from qlsearch.apps.sources import ANDROID, WEB
from qlsearch.bundle.manifest import Manifest
from qlsearch.errors import InputError, suggest
from qlsearch.runtime.source import standalone_source

Target = Literal["python", "android", "web"]
Kind = Literal["scan", "image", "array"]

_PYTHON = """## Use it from Python

`qlsearch_model.py` needs only `pip install numpy ai-edge-litert`.

```python
from qlsearch_model import Model

model = Model(".")  # this folder
model.configure(budget_ms=30)  # optional: times this device once; call it again to change the budget
answer = model.{call}
```
"""

_WEB = """## Use it on the web

To see the demo, run these in this folder and open <http://127.0.0.1:8000/web/>:

```sh
(cd web && npm install)
python3 -m http.server --bind 127.0.0.1 8000
```

In your own page, with a bundler or with the import map of `web/index.html`:

```js
import {{ Model }} from "./web/qlsearch.js";

const model = await Model.load("./", {{ wasm: "web/node_modules/@litertjs/core/wasm/" }});
await model.configure({{ budgetMs: 30 }}); // optional: times this device once; call it again to change the budget
const answer = await model.{call}
```
"""

_ANDROID = """## Use it on Android

Copy `android/*.kt` into your sources and `model.tflite` and `manifest.json` into `assets/`. Depend on
`com.google.ai.edge.litert:litert`. This code has never run on a phone, and `LiteRtEngine.kt`, the only file that calls
LiteRT, was compiled only against a stand-in: check it against `golden/`.

```kotlin
fun asset(name: String) = context.assets.open(name).use {{ it.readBytes() }}

val model = QlsearchModel(asset("manifest.json").decodeToString(), LiteRtEngine(asset("model.tflite")))
model.configure(budgetMs = 30.0) // optional: times this device once, so keep it off the main thread
val answer = model.{call}
```
"""

_USAGE: dict[Target, tuple[str, dict[Kind, str]]] = {
    "python": (
        _PYTHON,
        {
            "scan": 'predict_scan({"AA:BB:CC:00:11:22": -61})  # None if no known AP was heard',
            "image": "predict_image(pixels)  # an RGB array of any size",
            "array": "predict(values)  # an array in the manifest's input_shape",
        },
    ),
    "web": (
        _WEB,
        {
            "scan": 'predictScan({ "AA:BB:CC:00:11:22": -61 }); // null if no known AP was heard',
            "image": "predictImage(imageData); // an ImageData of any size",
            "array": "predict(values); // a flat Float32Array",
        },
    ),
    "android": (
        _ANDROID,
        {
            "scan": "predictScan(wifi.scanResults.associate { it.BSSID to it.level }) // null if no known AP was heard",
            "image": "predictImage(argb, width, height) // from Bitmap.getPixels, of any size",
            "array": "predict(values) // a flat FloatArray",
        },
    ),
}


def write_helper(target: Target, folder: Path, manifest: Manifest) -> str:
    """Returns a Markdown section, for the bundle's README, on how to use the helper."""
    if target not in _USAGE:
        raise InputError(f"Unknown target {target!r}. {suggest(target, _USAGE)}")
    if target == "python":
        (folder / "qlsearch_model.py").write_text(standalone_source("qlsearch.runtime.model"), "utf-8")
    else:
        _copy(WEB if target == "web" else ANDROID, folder / target)
    template, calls = _USAGE[target]
    return template.format(call=calls[_kind(manifest)])


def _kind(manifest: Manifest) -> Kind:
    if manifest.features:
        return "scan"
    return "image" if manifest.input_shape[2:] in ((1,), (3,), (4,)) else "array"


def _copy(source: Path, folder: Path) -> None:
    """Contents only: the permissions of a read-only install would stop `npm install` in the copy."""
    folder.mkdir(exist_ok=True)
    for path in source.iterdir():
        if path.is_dir():
            _copy(path, folder / path.name)
        else:
            shutil.copyfile(path, folder / path.name)
