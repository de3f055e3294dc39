"""Frozen, validated values, and the hashes that key the cache."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def digest(*parts: object) -> str:
    """A stable key for any mix of JSON-like and `Frozen` values."""
    text = json.dumps(parts, default=to_jsonable_python, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]
