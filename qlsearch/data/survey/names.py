"""One spelling for each name, however a file writes it."""

import re
import unicodedata
from collections.abc import Sequence

MAC = re.compile(r"(?:[0-9a-f]{1,2}[-:_. ]){5}[0-9a-f]{1,2}|(?:[0-9a-f]{4}[-.]){2}[0-9a-f]{4}|[0-9a-f]{12}", re.I)
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
# Narrow on purpose: rooms 2.1 and 2.10, 010 and 10, or 1E2 and 100 are different rooms.
_WRITTEN_AS_FLOAT = re.compile(r"[+-]?\d+[.,]0+|[+-]?\d(\.\d+)?e[+-]\d\d", re.I)
_NO_NAME = {"nan", "n/a", "#n/a", "null"}


def tidy(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("\u2212", "-").split())


def value_name(text: str) -> str:
    """A label, floor, building or phone; empty if the cell gives none."""
    name = tidy(text)
    if _WRITTEN_AS_FLOAT.fullmatch(name):
        return f"{float(name.replace(',', '.')) + 0.0:.17g}"
    return "" if name.lower() in _NO_NAME else name


def floor_name(text: str) -> str:
    name = value_name(text)
    return str(int(name)) if re.fullmatch(r"[+-]?\d{1,9}", name) else name


def feature_name(text: str) -> str:
    name = tidy(text)
    if not MAC.fullmatch(name):
        return name
    digits = "".join(part.zfill(2) for part in re.split(r"[-:_. ]", name.lower()))
    return ":".join(digits[start : start + 2] for start in range(0, 12, 2))


def feature_key(text: str) -> str:
    """Equal for two spellings of one AP."""
    return feature_name(text).casefold()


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
