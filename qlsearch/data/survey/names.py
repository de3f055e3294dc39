"""One spelling for each name, however a file writes it."""

import re
from collections.abc import Sequence

from qlsearch.runtime.names import MAC, tidy

# Narrow on purpose: rooms 2.1 and 2.10, 010 and 10, or 1E2 and 100 are different rooms.
_WRITTEN_AS_FLOAT = re.compile(r"[+-]?\d+[.,]0+|[+-]?\d(\.\d+)?e[+-]\d\d", re.I)
_NO_NAME = {"nan", "n/a", "#n/a", "null"}


def value_name(text: str) -> str:
    """A label, floor, building or phone; empty if the cell gives none."""
    name = tidy(text)
    if _WRITTEN_AS_FLOAT.fullmatch(name):
        return f"{float(name.replace(',', '.')) + 0.0:.17g}"
    return "" if name.lower() in _NO_NAME else name


def floor_name(text: str) -> str:
    name = value_name(text)
    return str(int(name)) if re.fullmatch(r"[+-]?\d{1,9}", name) else name


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts ap2 before ap10, and MAC addresses in the order of their digits."""
    parts = [name] if MAC.fullmatch(name) else re.split(r"(\d{1,50})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def words(name: str) -> list[str]:
    """The lower-case words of `scanId`, `scan_id` or `Scan ID 2`."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
