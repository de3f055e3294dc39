"""With QLSEARCH_NO_SKIPS=1 a skip is a failure, so that a missing program can't hide tests in CI."""

import os

import pytest

# The public data sets are not in the repository, so a skip whose reason names their folder stays one.
OPTIONAL_DATA = "../shared/data"


def _failed_if_skipped(report):
    if os.environ.get("QLSEARCH_NO_SKIPS") == "1" and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if OPTIONAL_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"QLSEARCH_NO_SKIPS=1 forbids this. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))
