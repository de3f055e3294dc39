"""The Python helper, in a process that can't import qlsearch."""

import json
import shutil
import subprocess
import sys

from qlsearch.apps.write import write_helper
from qlsearch.bundle.manifest import read_manifest
from qlsearch.runtime.model import Model
from tests.apps.bundles import random_scans
from tests.apps.drivers import HERE
from tests.apps.golden import assert_golden, golden_cases


def standalone(bundle, **request):
    write_helper("python", bundle, read_manifest(bundle))
    command = [sys.executable, "-I", HERE / "app.py"]
    return json.loads(subprocess.check_output(command, cwd=bundle, input=json.dumps(request), text=True))


def test_gives_the_golden_outputs(exported):
    cases = golden_cases(exported)
    for outputs, case in zip(standalone(exported, cases=cases)["cases"], cases, strict=True):
        assert_golden(outputs, case)


def test_answers_scans_as_qlsearch_does(routed_bundle, tmp_path):
    scans = [*random_scans(10), {"ff:ff:ff:00:00:00": -40}]
    reply = standalone(shutil.copytree(routed_bundle, tmp_path / "bundle"), scans=scans)
    assert reply["scans"] == json.loads(json.dumps(list(map(Model(routed_bundle).predict_scan, scans))))
    assert [answer is None for answer in reply["scans"]] == [False] * 10 + [True]
    assert reply["point"]["keeps_accuracy"]
