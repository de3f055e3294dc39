"""The preset search spaces."""

from qlsearch.space.files import load_space, preset_paths


def spaces() -> dict[str, str]:
    """Each preset's name and description."""
    return {name: load_space(name).description for name in preset_paths()}
