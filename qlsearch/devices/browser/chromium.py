"""Finds and starts a headless Chromium."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from qlsearch.errors import DeviceError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

SETTING = "QLSEARCH_CHROMIUM"
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Compiles WebAssembly with the optimiser at once. Else a kernel's time would depend on which files ran before.
    "--js-flags=--no-liftoff",
)


def find_chromium() -> str:
    if chosen := os.environ.get(SETTING):
        if found := shutil.which(chosen):
            return found
        raise DeviceError(f"{SETTING} is {chosen!r}, which is not a program. Set it to Chromium's or Chrome's path.")
    if found := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return found
    raise DeviceError(
        "--device browser needs Chromium or Chrome, and neither is on PATH. "
        f"Install one (on Debian: apt install chromium), or set {SETTING} to its path."
    )


@contextmanager
def chromium() -> Iterator[Browser]:
    """Playwright's browser, which only the thread that entered may use."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise DeviceError(
            '--device browser needs Playwright. Run `pip install playwright`, or `pip install ".[browser]"` in '
            "qlsearch's folder."
        ) from None
    program = find_chromium()
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        except Error as error:
            raise DeviceError(
                f"{program} did not start. Set {SETTING} to a Chromium or Chrome that does.\n{error.message[:600]}"
            ) from None
        try:
            yield browser
        finally:
            with suppress(Exception):  # after Ctrl-C the driver is gone too, and Playwright raises a bare Exception
                browser.close()
