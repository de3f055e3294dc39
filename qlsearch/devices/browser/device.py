"""Times files with the web helper's own runner, in one page that stays open between calls."""

import base64
import platform
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from qlsearch.apps.sources import WEB
from qlsearch.devices.browser.chromium import chromium
from qlsearch.devices.browser.package import VERSION, node_modules
from qlsearch.devices.browser.server import serving
from qlsearch.devices.options import check_accelerator, threads_text
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.errors import DeviceError, QlsearchError
from qlsearch.runtime.runner import Feed
from qlsearch.values import digest


class Browser:
    is_local = True

    def __init__(self, options: DeviceOptions) -> None:
        check_accelerator(options, "the browser")
        self._threads = options.threads
        self._resources = ExitStack()
        # Playwright needs a thread with no event loop, which a notebook's is not, and must stay on it.
        self._thread: ThreadPoolExecutor | None = ThreadPoolExecutor(1, "browser")
        try:
            version = self._call(self._start)
        except BaseException:
            self.close()
            raise
        threads = threads_text(options)
        self.name = f"browser (Chromium {version.split('.')[0]}, LiteRT.js {VERSION}, {platform.machine()}, {threads})"
        self.identity = digest("browser", platform.node(), platform.machine(), version, VERSION, options.threads)

    def time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        return self._call(lambda: self._time(model, feeds))

    def peak_memory(self, model: bytes, feeds: Sequence[Feed]) -> int | None:
        """A page sees only the size of WebAssembly's heap, which grows in steps larger than most models."""
        return None

    def energy(self, model: bytes, feeds: Sequence[Feed]) -> list[float] | None:
        return None

    def close(self) -> None:
        if self._thread is not None:
            with suppress(DeviceError):
                self._call(self._resources.close)
            self._thread.shutdown()
            self._thread = None

    def _call[T](self, job: Callable[[], T]) -> T:
        if self._thread is None:
            raise DeviceError("The browser has been closed. Connect to it again.")
        try:
            return self._thread.submit(job).result()
        except QlsearchError:
            raise
        except Exception as error:  # Playwright reports a lost driver as a bare Exception
            raise DeviceError(f"The browser failed: {str(error)[:400]}\nRun the command again to go on.") from error

    def _start(self) -> str:
        browser = self._resources.enter_context(chromium())
        self._models = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="qlsearch-browser-")))
        folders = {"": Path(__file__).parent, "helper/": WEB, "node_modules/": node_modules(), "models/": self._models}
        self._url = self._resources.enter_context(serving(folders))
        self._page = browser.new_page()
        self._load_page()
        return browser.version

    def _load_page(self) -> None:
        self._page.goto(f"{self._url}page.html")
        self._page.evaluate("threads => start(threads)", self._threads)

    def _time(self, model: bytes, feeds: Sequence[Feed]) -> list[list[float]]:
        (self._models / "model.tflite").write_bytes(model)
        job = {"url": "models/model.tflite", "feeds": list(map(_encoded, feeds)), "threads": self._threads}
        result = self._page.evaluate("job => time(job)", job)
        if "refusal" in result:
            self._load_page()  # a WebAssembly module that has failed can't be trusted with the next file
            raise NotMeasuredError(f"LiteRT.js {VERSION} can't run this file: {result['refusal'][:400]}")
        return [list(map(float, readings)) for readings in result["times"]]


def _encoded(feed: Feed) -> dict[str, dict[str, str]]:
    """As text, since Playwright would send a list number by number."""
    return {
        name: {"type": values.dtype.name, "base64": base64.b64encode(values.tobytes()).decode()}
        for name, values in feed.items()
    }
