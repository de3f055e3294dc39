"""Serves a few folders to a local browser, on loopback only."""

import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


@contextmanager
def serving(folders: Mapping[str, Path]) -> Iterator[str]:
    """Yields the base URL. Each key is a path below it: empty, or ending in a slash."""
    base = f"/{secrets.token_urlsafe(16)}/"  # loopback is open to the machine's other users too

    class Handler(SimpleHTTPRequestHandler):
        # Windows's registry may call .js text/plain, which browsers refuse for modules.
        extensions_map = {".js": "text/javascript", ".wasm": "application/wasm"}  # noqa: RUF012

        def send_head(self) -> Any:
            prefix = max((key for key in folders if self.path.startswith(base + key)), key=len, default=None)
            if prefix is None:
                return self.send_error(HTTPStatus.NOT_FOUND)
            self.directory, self.path = str(folders[prefix]), "/" + self.path.removeprefix(base + prefix)
            return super().send_head()

        def end_headers(self) -> None:
            # Cross-origin isolation gives the page a 5 us clock instead of 100 us, and threads.
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def handle(self) -> None:
            with suppress(ConnectionError):  # the page was closed mid-download
                super().handle()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{base}"
        finally:
            server.shutdown()
