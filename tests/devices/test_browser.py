import asyncio
import shutil
import sys
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest

from qlsearch.devices.browser.chromium import SETTING, find_chromium
from qlsearch.devices.browser.device import Browser
from qlsearch.devices.browser.package import VERSION, node_modules
from qlsearch.devices.browser.server import serving
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.errors import DeviceError, InputError
from tests.apps.needs import need_browser
from tests.devices.models import PLAIN


@pytest.fixture(scope="module")
def browser():
    need_browser()
    device = Browser(DeviceOptions())
    yield device
    device.close()


def test_a_file_that_it_cannot_run_leaves_it_usable(browser):
    with pytest.raises(NotMeasuredError, match=f"LiteRT.js {VERSION} can't run this file"):
        browser.time(b"not a model" * 10, PLAIN[1])
    assert min(browser.time(*PLAIN)[0]) > 0


def test_threads_make_another_device_which_also_works_in_an_event_loop(browser):
    async def as_in_a_notebook():
        device = Browser(DeviceOptions(threads=2))
        try:
            return device.identity, device.time(*PLAIN)
        finally:
            device.close()

    identity, (readings,) = asyncio.run(as_in_a_notebook())
    assert identity != browser.identity
    assert min(readings) > 0


def test_a_lost_browser_is_a_device_error(browser):
    device = Browser(DeviceOptions(timeout_s=5))
    assert device.identity == browser.identity
    device._call(lambda: device._page.context.browser.close())
    with pytest.raises(DeviceError, match="The browser failed"):
        device.time(*PLAIN)
    device.close()
    device.close()
    with pytest.raises(DeviceError, match="has been closed"):
        device.time(*PLAIN)


def test_only_the_cpu():
    with pytest.raises(InputError, match="can be cpu, not 'gpu'"):
        Browser(DeviceOptions(accelerator="gpu"))


def test_without_playwright(monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    with pytest.raises(DeviceError, match="pip install playwright"):
        Browser(DeviceOptions())


def test_without_chromium_or_npm(monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda program: None)
    monkeypatch.delenv(SETTING, raising=False)
    with pytest.raises(DeviceError, match=f"Install one .* or set {SETTING}"):
        find_chromium()
    monkeypatch.setenv(SETTING, "chromimum")
    with pytest.raises(DeviceError, match="'chromimum', which is not a program"):
        find_chromium()
    with pytest.raises(DeviceError, match=r"Install Node\.js"):
        node_modules(tmp_path)


def test_a_program_that_is_not_chromium(monkeypatch):
    need_browser()
    monkeypatch.setenv(SETTING, "false")
    with pytest.raises(DeviceError, match="did not start"):
        Browser(DeviceOptions())


def test_a_failed_download_is_not_kept_and_a_whole_one_is(monkeypatch, tmp_path):
    npm, cache = tmp_path / "npm", tmp_path / "cache"
    monkeypatch.setattr(shutil, "which", lambda program: str(npm))
    npm.write_text("#!/bin/sh\nmkdir -p node_modules/half\necho no route >&2\nexit 1\n")
    npm.chmod(0o755)
    with pytest.raises(DeviceError, match=r"(?s)could not fetch.*no route"):
        node_modules(cache)
    npm.write_text("#!/bin/sh\nmkdir -p node_modules/whole\n")
    folder = node_modules(cache)
    npm.unlink()
    assert [path.name for path in node_modules(cache).iterdir()] == ["whole"]
    assert node_modules(cache) == folder


def test_the_server_gives_only_its_folders_and_only_on_loopback(tmp_path):
    (tmp_path / "public").mkdir()
    (tmp_path / "public" / "a.js").write_text("served")
    (tmp_path / "private.txt").write_text("not served")
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with serving({"files/": tmp_path / "public"}) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        with fetch(f"{url}files/a.js") as response:
            assert (response.read(), response.headers["Content-Type"]) == (b"served", "text/javascript")
        for other in (f"{url}files/../private.txt", f"http://{urlsplit(url).netloc}/files/a.js"):
            with pytest.raises(urllib.error.HTTPError, match="404"):
                fetch(other)
