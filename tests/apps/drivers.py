"""The JavaScript and Kotlin helpers, behind the same calls."""

import base64
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from qlsearch.bundle.builder import SIGNATURE
from qlsearch.devices.browser import device
from qlsearch.devices.browser.chromium import chromium
from qlsearch.devices.browser.package import node_modules
from qlsearch.devices.browser.server import serving
from qlsearch.runtime.runner import Runner

HERE = Path(__file__).parent


class HelperError(Exception):
    """What the helper threw."""


def _result(reply: dict[str, Any]) -> Any:
    if "error" in reply:
        raise HelperError(reply["error"])
    return reply.get("result")


class WebApp:
    def __init__(self, page: Any, root: Path) -> None:
        self.page, self.root = page, root

    def load(self, bundle: Path) -> None:
        self.call("load", bundle=f"bundles/{bundle.relative_to(self.root).as_posix()}")

    def call(self, call: str, **arguments: Any) -> Any:
        script = (HERE / "app.js").read_text()
        return _result(json.loads(self.page.evaluate(script, json.dumps({"call": call, **arguments}))))

    def timed_feeds(self) -> list[dict[str, list[float]]]:
        return self.call("timed_feeds")


@contextmanager
def web_app(helper: Path, root: Path) -> Iterator[WebApp]:
    """It can load the bundles below `root`."""
    folders = {"": Path(device.__file__).parent, "helper/": helper, "node_modules/": node_modules(), "bundles/": root}
    with chromium() as browser, serving(folders) as url:
        page = browser.new_page()
        page.goto(f"{url}page.html")
        yield WebApp(page, root)


class KotlinApp:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def load(self, bundle: Path) -> None:
        self.call("load", bundle=str(bundle))
        self.runner, self.feeds = Runner((bundle / "model.tflite").read_bytes()), {}

    def call(self, call: str, **arguments: Any) -> Any:
        reply = self._exchange({"call": call, **arguments})
        while "inputs" in reply:
            reply = self._exchange(self._run(**reply))
        return _result(reply)

    def timed_feeds(self) -> list[dict[str, list[float]]]:
        return list(self.feeds.values())

    def _exchange(self, message: dict[str, Any]) -> dict[str, Any]:
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def _run(self, signature: str, inputs: dict[str, str]) -> dict[str, str]:
        assert signature == SIGNATURE
        assert inputs.keys() == self.runner.inputs.keys()
        feed = {
            name: np.frombuffer(base64.b64decode(inputs[name]), view().dtype).reshape(view().shape)
            for name, view in self.runner.inputs.items()
        }
        self.feeds.setdefault(str(inputs), {name: values.ravel().tolist() for name, values in feed.items()})
        self.runner.feed(feed)
        self.runner.invoke()
        return {name: base64.b64encode(view().tobytes()).decode() for name, view in self.runner.outputs.items()}


@contextmanager
def kotlin_app(helper: Path, json_jar: Path) -> Iterator[KotlinApp]:
    jar, sources = helper.with_name("app.jar"), [*helper.glob("*.kt"), *(HERE / "kotlin").glob("*.kt")]
    quick_start = "-J-XX:TieredStopAtLevel=1"
    subprocess.run(["kotlinc", quick_start, *sources, "-cp", json_jar, "-include-runtime", "-d", jar], check=True)
    encoding = ["-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
    # Turkish, whose upper and lower case differ from everyone else's.
    command = ["java", *encoding, "-Duser.language=tr", "-cp", f"{jar}{os.pathsep}{json_jar}", "AppKt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        yield KotlinApp(process)
