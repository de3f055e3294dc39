"""One spelling for each AP, however a file or a phone writes it."""

import re
import unicodedata

MAC = re.compile(r"(?:[0-9a-f]{1,2}[-:_. ]){5}[0-9a-f]{1,2}|(?:[0-9a-f]{4}[-.]){2}[0-9a-f]{4}|[0-9a-f]{12}", re.I)
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


def tidy(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("\u2212", "-").split())


def feature_name(text: str) -> str:
    name = tidy(text)
    if not MAC.fullmatch(name):
        return name
    digits = "".join(part.zfill(2) for part in re.split(r"[-:_. ]", name.lower()))
    return ":".join(digits[start : start + 2] for start in range(0, 12, 2))


def feature_key(text: str) -> str:
    """Equal for two spellings of one AP."""
    return feature_name(text).casefold()
