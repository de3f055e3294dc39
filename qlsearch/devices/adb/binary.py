"""Where benchmark_model comes from: the user, or Google's build of the LiteRT version that is installed here."""

import os
from importlib.metadata import version
from pathlib import Path

from qlsearch.errors import DeviceError, InputError

VARIABLE = "QLSEARCH_BENCHMARK_MODEL"
BINARIES_URL = "https://storage.googleapis.com/litert/binaries"
_PLATFORMS = {"arm64-v8a": "android_arm64", "x86_64": "android_x86_64"}
_GPU_LIBRARY = "libLiteRtClGlAccelerator.so"
_BY_HAND = f"Set {VARIABLE} to the path of a benchmark_model that is built for the phone."


def benchmark_files(abi: str, accelerator: str) -> list[Path]:
    """The program, then the libraries that it may load."""
    if given := os.environ.get(VARIABLE):
        program = Path(given).expanduser()
        if not program.is_file():
            raise InputError(f"{VARIABLE} is {given}, which is not a file. {_BY_HAND}")
        return [program, *sorted(program.parent.glob("libLiteRt*.so"))]
    if abi not in _PLATFORMS:
        raise InputError(f"There is no benchmark_model to download for the processor type {abi!r}. {_BY_HAND}")
    folder = f"{version('ai-edge-litert')}/{_PLATFORMS[abi]}"
    names = ["benchmark_model", _GPU_LIBRARY] if accelerator == "gpu" else ["benchmark_model"]
    return [_download(folder, name) for name in names]


def _download(folder: str, name: str) -> Path:
    import pooch

    url = f"{BINARIES_URL}/{folder}/{name}"
    pooch.get_logger().setLevel("WARNING")  # hides its advice to pin a hash, which differs with each LiteRT version
    try:
        return Path(pooch.retrieve(url, None, fname=name, path=pooch.os_cache("qlsearch") / "litert" / folder))
    except OSError as error:
        raise DeviceError(f"Couldn't download {url}: {error}. {_BY_HAND}") from None
