import re
import runpy
import sys

import numpy as np
import pytest

from qlsearch.apps.write import write_helper
from qlsearch.bundle.manifest import read_manifest
from qlsearch.errors import InputError
from tests.apps.bundles import plain_images, routed_survey


@pytest.mark.parametrize(("shape", "call"), [(None, "predict_scan"), ((4, 5, 3), "predict_image"), ((7,), "predict")])
def test_the_python_snippet_runs(tmp_path, monkeypatch, shape, call):
    bundle = plain_images(tmp_path, shape) if shape else routed_survey(tmp_path)
    (snippet,) = re.findall(r"```python\n(.*?)```", write_helper("python", bundle, read_manifest(bundle)), re.S)
    assert f"model.{call}(" in snippet
    (bundle / "snippet.py").write_text(snippet)
    monkeypatch.chdir(bundle)
    monkeypatch.syspath_prepend(bundle)
    names = runpy.run_path("snippet.py", {"pixels": np.ones((9, 9, 3), np.uint8), "values": np.ones(7)})
    del sys.modules["qlsearch_model"]
    assert (names["answer"] is None) == (shape is None)  # the snippet's AP is not in this survey


def test_a_misspelt_target(routed_bundle, tmp_path):
    with pytest.raises(InputError, match=r"Unknown target 'andriod'.*android"):
        write_helper("andriod", tmp_path, read_manifest(routed_bundle))
