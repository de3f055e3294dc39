"""HTML in which a plain string is always text."""

import json
from html import escape
from importlib.resources import files
from typing import Any

from qlsearch.reporting.tables import Table

# The page can load nothing and send nothing, whatever ends up in it.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"


class Html(str):
    """Markup that `tag` passes through."""


def tag(name: str, *children: object, kind: str = "", **attributes: str) -> Html:
    """`kind` is its class. Empty children are left out.

    >>> tag("p", "<b>", tag("i", 1), None, kind="note")
    '<p class="note">&lt;b&gt;<i>1</i></p>'
    """
    attributes |= {"class": kind} if kind else {}
    opening = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    inner = "".join(each if isinstance(each, Html) else escape(str(each)) for each in children if each is not None)
    return Html(f"<{name}{opening}>{inner}</{name}>")


def section(title: str, *children: object) -> Html:
    return tag("section", tag("h2", title), *children)


def note(text: str) -> Html:
    return tag("p", text, kind="note")


def beside(*children: object) -> Html:
    return tag("div", *children, kind="beside")


def table(content: Table) -> Html:
    def row(cell: str, texts: list[str]) -> Html:
        return tag("tr", *(tag(cell, text, kind="words" * (i in content.left)) for i, text in enumerate(texts)))

    body = tag("tbody", *(row("td", texts) for texts in content.rows))
    return tag("div", tag("table", tag("thead", row("th", content.header)), body), kind="scrolls")


def chart(name: str, traces: list[dict[str, Any]], **layout: Any) -> Html:
    """A plotly figure, which page.js draws. Users' text in it must have gone through `label`."""
    figure = json.dumps({"data": traces, "layout": layout}, separators=(",", ":"), allow_nan=False)
    data = tag("script", Html(figure.replace("<", "\\u003c")), type="application/json")
    return tag("figure", data, tag("div", id=name, kind="chart"))


def label(text: object) -> str:
    """Plotly reads tags, links among them, in every label."""
    return escape(str(text), quote=False)


def document(title: str, *children: object) -> str:
    from plotly.offline import get_plotlyjs

    style, script = (Html(files(__package__).joinpath(name).read_text("utf-8")) for name in ("page.css", "page.js"))
    head = Html(
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
    )
    body = tag("body", tag("main", *children), tag("script", Html(get_plotlyjs())), tag("script", script))
    return "<!doctype html>" + tag("html", tag("head", head, tag("title", title), tag("style", style)), body, lang="en")
