"""Find the fastest neural network that is accurate enough for a device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qlsearch.errors import DeviceError, InputError, NothingFitsError, QlsearchError

if TYPE_CHECKING:
    from qlsearch.verbs.analyze import analyze
    from qlsearch.verbs.calibrate import calibrate
    from qlsearch.verbs.dashboard import dashboard
    from qlsearch.verbs.export import export
    from qlsearch.verbs.front import front
    from qlsearch.verbs.inspect import inspect
    from qlsearch.verbs.optimize import optimize
    from qlsearch.verbs.plan import plan
    from qlsearch.verbs.predict import evaluate, predict
    from qlsearch.verbs.report import report
    from qlsearch.verbs.spaces import spaces
    from qlsearch.verbs.studies import delete, free, studies
    from qlsearch.verbs.summary import summary

__all__ = [
    "DeviceError",
    "InputError",
    "NothingFitsError",
    "QlsearchError",
    "analyze",
    "calibrate",
    "dashboard",
    "delete",
    "evaluate",
    "export",
    "free",
    "front",
    "inspect",
    "optimize",
    "plan",
    "predict",
    "report",
    "spaces",
    "studies",
    "summary",
]
_MODULES = {"evaluate": "predict", "delete": "studies", "free": "studies"}


def __getattr__(name: str) -> Any:
    """Verbs load on first use, so that `--help` doesn't wait for Optuna."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"qlsearch.verbs.{_MODULES.get(name, name)}"), name)


def __dir__() -> list[str]:
    return __all__
