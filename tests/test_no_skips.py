import os
import subprocess
import sys
from pathlib import Path

import pytest

MARKED = "@pytest.mark.skip(reason='needs {}')\ndef test_marked(): ..."


@pytest.mark.parametrize(
    ("source", "setting", "passes"),
    [
        (MARKED.format("sshd"), "", True),
        (MARKED.format("sshd"), "1", False),
        (MARKED.format("../shared/data"), "1", True),
        ("pytest.importorskip('not_installed')", "1", False),
    ],
)
def test_only_missing_data_may_skip_in_ci(tmp_path, source, setting, passes):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{source}\ndef test_other(): ...")
    settings = {"QLSEARCH_NO_SKIPS": setting, "PYTHONPATH": str(Path(__file__).parent)}
    environment = os.environ | settings | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "no_skips"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode == 0, "forbids this" not in result.stdout) == (passes, passes), result.stdout
