"""Skips a test whose programs are not installed."""

import os
import shutil
from pathlib import Path

import pytest

from qlsearch.devices.browser.chromium import find_chromium
from qlsearch.errors import DeviceError


def need_browser() -> None:
    pytest.importorskip("playwright", reason="needs the `browser` extra")
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch LiteRT.js")
    try:
        find_chromium()
    except DeviceError as error:
        pytest.skip(str(error))


def need_kotlin() -> Path:
    """Returns the jar of Android's org.json."""
    if not (shutil.which("kotlinc") and shutil.which("java")):
        pytest.skip("needs kotlinc and java on PATH")
    jar = Path(os.environ.get("ORG_JSON_JAR", "/usr/share/java/com.android.json.jar"))
    if not jar.is_file():
        pytest.skip("needs Android's org.json: install Debian's libandroid-json-java, or set ORG_JSON_JAR")
    return jar
