"""optuna-dashboard on a database."""

import warnings
from collections.abc import Callable
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from optuna_dashboard import wsgi

from qlsearch.errors import InputError
from qlsearch.search.database import Database
from qlsearch.search.study import DEFAULT_STORAGE
from qlsearch.verbs.opening import Place

LOOPBACK = "127.0.0.1"  # the dashboard has no login, and can delete studies


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def dashboard(*, storage: Place = DEFAULT_STORAGE, port: int = 8080, ready: Callable[[str], None] = print) -> None:
    """Serves until interrupted. `ready` is given the address; port 0 takes a free one."""
    application = wsgi(Database(storage, create=False).optuna)
    try:
        server = make_server(LOOPBACK, port, application, _Server, _Quiet)
    except (OSError, OverflowError) as error:
        raise InputError(f"Can't listen on port {port}: {error}. Give another --port.") from None
    with server, warnings.catch_warnings(action="ignore", category=UserWarning):  # Optuna's, on rare parameters
        ready(f"http://{LOOPBACK}:{server.server_port}/")
        server.serve_forever()
