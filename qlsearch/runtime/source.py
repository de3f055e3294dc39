"""Joins modules that need nothing else of qlsearch into one Python file."""

import ast
from importlib.util import find_spec
from pathlib import Path


def standalone_source(module: str) -> str:
    """The module, after every qlsearch module that it imports from."""
    imports: dict[str, None] = {}
    bodies: dict[str, str] = {}

    def add(name: str) -> str:
        spec = find_spec(name)
        assert spec and spec.origin
        text = Path(spec.origin).read_text("utf-8")
        tree = ast.parse(text)
        heading = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in heading:
            if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("qlsearch."):
                add(node.module)
            else:
                imports[ast.unparse(node)] = None
        bodies.setdefault(name, "\n".join(text.splitlines()[heading[-1].end_lineno :]).strip())
        return ast.get_docstring(tree) or ""

    summary = f'"""{add(module)}\n\nThis file stands alone: it needs only numpy and ai-edge-litert.\n"""'
    head = "\n\n".join([summary, "from __future__ import annotations", "\n".join(sorted(imports, reverse=True))])
    return "\n\n\n".join([head, *bodies.values()]) + "\n"
