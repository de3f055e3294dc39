"""Reading space files: the presets, and users' own."""

from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from qlsearch.errors import InputError, suggest
from qlsearch.space.space import Space

_HERE = Path(__file__).parent
# The wheel carries the presets inside the package; a checkout has them at its top.
PRESETS = _HERE / "presets" if (_HERE / "presets").is_dir() else _HERE.parents[1] / "search_spaces"
_MOST_BYTES = 100_000


def preset_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}


def space_path(name: str | Path) -> Path:
    presets = preset_paths()
    path = presets.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(f"The space {str(name)!r} is neither a preset nor a file. {suggest(str(name), presets)}")
    return path


def load_space(name: str | Path) -> Space:
    path = space_path(name)
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is larger than {_MOST_BYTES // 1000} KB, so it is not a space file.")
    try:
        return Space.model_validate(yaml.load(path.read_bytes(), _Loader))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        # A wrong item also makes its list too short, which says nothing new.
        problems = [problem for problem in error.errors() if problem["type"] != "too_short"] or error.errors()
        raise InputError("\n".join([f"{path} is not a valid space:", *map(_explained, problems)])) from None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """YAML would let a repeated key silently replace the first."""
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark)
        # A section with nothing under it, such as "dense:", means its defaults.
        return {key: {} if value is None else value for key, value in super().construct_mapping(node, deep).items()}


def _explained(problem: ErrorDetails) -> str:
    keys = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] == "extra_forbidden":
        return f"  {'.'.join(keys)}: unknown key. {suggest(keys[-1], _section(keys[:-1]).model_fields)}"
    given = "" if isinstance(problem["input"], dict) else f", not {problem['input']!r:.60}"
    return f"  {'.'.join(keys) or 'top level'}: {problem['msg']}{given}"


def _section(keys: list[str]) -> type[BaseModel]:
    section: Any = Space
    for key in keys:
        annotation = section.model_fields[key].annotation
        section = next(iter(get_args(annotation)), annotation)
    return section
