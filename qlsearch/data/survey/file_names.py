"""Facts that only a file's name holds, such as its building and phone."""

import re

from qlsearch.data.survey.column_options import parse_role
from qlsearch.data.survey.files import File
from qlsearch.data.survey.names import value_name
from qlsearch.data.survey.reading import Reading
from qlsearch.errors import InputError
from qlsearch.runtime.names import tidy

_ROLES = ("building", "floor", "label", "phone", "x", "y", "ignore")
_NUMBER = r"-?\d+(?:\.\d+)?"
_SPELT_OUT = {
    "floor": re.compile(r"(?<![a-z])floor[_ ]?(?:(?<=[_ ])|-?)(-?\d+)", re.I),
    "building": re.compile(r"(?<![a-z])building[-_ ]?(\d+|[a-z](?![a-z]))", re.I),
}


def stem(file: File) -> str:
    """The whole path without its suffixes."""
    path = file.full_path.parent / file.name
    return re.sub(r"(\.[a-z]+)?(\.gz)?$", "", tidy(path.as_posix()), count=1, flags=re.I)


def facts_by_pattern(file: File, pattern: str) -> dict[str, str]:
    facts = _match(file, pattern)
    if facts is None:
        raise InputError(f"{file.name} doesn't fit --name-pattern {pattern!r}. Change the pattern or the file's name.")
    return facts


def facts_unasked(file: File, like: Reading | None) -> dict[str, str]:
    """What the earlier pattern finds, or a name such as `building2_floor3` spells out."""
    if like and like.name_pattern:
        facts = _match(file, like.name_pattern) or {}
        # Any name with an underscore fits {phone}_{building}, so it counts only if it names a known building.
        return facts if "building" not in facts or facts["building"] in like.buildings else {}
    return {role: found[1] for role, spelling in _SPELT_OUT.items() if (found := spelling.search(file.name))}


def _match(file: File, pattern: str) -> dict[str, str] | None:
    roles, expression = [], ""
    for piece in re.split(r"(\{[^{}]*\}|\*)", pattern):
        if piece == "*":
            expression += "[^/]*"
        elif piece.startswith("{") and piece.endswith("}"):
            roles.append(parse_role(piece[1:-1], f"--name-pattern {pattern!r}"))
            if roles[-1] not in _ROLES:
                raise InputError(f"--name-pattern can't hold {piece}. Choose from: {', '.join(_ROLES)}.")
            expression += f"({_NUMBER})" if roles[-1] in ("x", "y") else "([^/]+?)"
        else:
            expression += re.escape(piece)
    if ("x" in roles) != ("y" in roles):
        raise InputError(f"--name-pattern {pattern!r} has one coordinate. Expected both {{x}} and {{y}}.")
    for name in (stem(file), tidy(file.full_path.as_posix())):
        if found := re.search(f"(?:^|/){expression}$", name, re.I):
            return {
                role: value_name(text) for role, text in zip(roles, found.groups(), strict=True) if role != "ignore"
            }
    return None
