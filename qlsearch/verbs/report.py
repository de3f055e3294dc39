"""A study as a page to read or send."""

from pathlib import Path

from qlsearch.errors import InputError
from qlsearch.files import written_atomically
from qlsearch.reporting.page import page
from qlsearch.search.study import DEFAULT_STORAGE
from qlsearch.verbs.analyze import analyze
from qlsearch.verbs.opening import Place, open_study
from qlsearch.verbs.summary import summarize


def report(
    out: Place = "report.html",
    *,
    study: str | None = None,
    storage: Place = DEFAULT_STORAGE,
    artifacts: Place | None = None,
) -> Path:
    """Writes one HTML file that needs no network to show. No device but this machine is contacted."""
    path = Path(out)
    # Also what keeps a slip from replacing the database or the user's data.
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--out must be a file that ends in .html, such as report.html, not {path}.")
    opened = open_study(study, storage, artifacts)
    summary = summarize(opened)
    numbers = {role: row["trial"] for role, row in summary.compared.items()}
    text = page(opened, numbers, summary.remarks, analyze(opened.name, storage=storage, artifacts=artifacts))
    with written_atomically(path) as partial:
        partial.write_text(text, "utf-8")
    return path
