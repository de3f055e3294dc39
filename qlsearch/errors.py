"""The errors that qlsearch raises on purpose, with the exit status that the CLI gives each."""

from collections.abc import Iterable
from difflib import get_close_matches


class QlsearchError(Exception):
    """The job failed, for a reason that the message explains."""

    exit_status = 1


class InputError(QlsearchError, ValueError):
    """A file or an option can't be used. The message says what is wrong and how to fix it."""

    exit_status = 2


class NothingFitsError(QlsearchError):
    """No trial meets the budgets."""

    exit_status = 3


class DeviceError(QlsearchError):
    """The device can't be reached, or was lost. The study keeps all that it has."""


def suggest(typed: str, valid: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    names = list(valid)
    nearest = get_close_matches(typed, names, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
