"""Reads a bundle's golden cases as an app's own test would."""

import json
from pathlib import Path

import numpy as np


def golden_cases(bundle: Path) -> list[dict]:
    """With each input as a flat list."""
    cases = json.loads((bundle / "golden" / "cases.json").read_bytes())
    assert cases
    return [case | {"input": np.fromfile(bundle / "golden" / case["input"], "<f4").tolist()} for case in cases]


def assert_golden(outputs: dict[str, list], case: dict) -> None:
    """int8 kernels round differently from one CPU or runtime to the next."""
    assert outputs.keys() == case["outputs"].keys()
    # Without a fix, the other outputs mean nothing.
    compared = {"valid": [0]} if case["outputs"].get("valid") == [0] else case["outputs"]
    for name, expected in compared.items():
        tolerance = {"probabilities": 0.05, "position": 0.5}.get(name, 0)
        np.testing.assert_allclose(outputs[name], expected, rtol=0, atol=tolerance, err_msg=name)
