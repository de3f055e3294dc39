"""Frozen, validated values, and the hashes that key the cache."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

from qlsearch.errors import InputError, suggest


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def digest(*parts: object) -> str:
    """A stable key for any mix of JSON-like and `Frozen` values."""
    text = json.dumps(parts, default=to_jsonable_python, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def validated[Value: BaseModel](kind: type[Value], **fields: Any) -> Value:
    """From users' options. A wrong one is an InputError that names it."""
    try:
        return kind(**fields)
    except ValidationError as error:
        problem = error.errors()[0]
        name, message = str(next(iter(problem["loc"]), "")), problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = f"unknown option. {suggest(name, kind.model_fields)}"
        raise InputError(f"--{name.replace('_', '-')}: {message}" if name else message) from None


def as_texts(given: Any) -> tuple[str, ...]:
    """One value, several or none."""
    return () if given is None else tuple(map(str, given if isinstance(given, list | tuple) else [given]))


Texts = Annotated[tuple[str, ...], BeforeValidator(as_texts)]
