"""LiteRT.js, fetched on first use through the user's own npm, so that their registry settings hold."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pooch
from filelock import FileLock

from qlsearch.apps.sources import WEB
from qlsearch.errors import DeviceError
from qlsearch.values import digest

PINS: dict[str, str] = json.loads((WEB / "package.json").read_bytes())["dependencies"]
VERSION = PINS["@litertjs/core"]
_TIMEOUT_S = 600


def node_modules(cache: Path | None = None) -> Path:
    """The folder that holds the version which the web helper pins."""
    cache = cache or Path(pooch.os_cache("qlsearch"))
    folder = cache / f"litertjs-{VERSION}-{digest(PINS)[:8]}"
    if not folder.is_dir():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    _install(folder)
        except OSError as error:
            raise DeviceError(f"Can't store LiteRT.js in {cache}: {error}. Make that folder writable.") from None
    return folder


def _install(folder: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise DeviceError("--device browser fetches LiteRT.js once with npm, which is not on PATH. Install Node.js.")
    # Beside its final place, so that an interrupted download is never taken for a whole one.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        shutil.copyfile(WEB / "package.json", Path(scratch, "package.json"))
        command = [npm, "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
        failed = f"npm could not fetch @litertjs/core {VERSION}. Check the network and `npm config get registry`."
        try:
            subprocess.run(command, cwd=scratch, check=True, capture_output=True, timeout=_TIMEOUT_S)
        except subprocess.CalledProcessError as error:
            raise DeviceError(f"{failed}\n{error.stderr.decode(errors='replace').strip()[-600:]}") from None
        except subprocess.TimeoutExpired:
            raise DeviceError(f"{failed} It had not finished after {_TIMEOUT_S} s.") from None
        Path(scratch, "node_modules").rename(folder)
