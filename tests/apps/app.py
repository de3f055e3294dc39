"""Calls the standalone file as an app would, from the bundle's folder. One JSON request in, one reply out."""

import json
import sys


def main():
    for absent in ("qlsearch", "tensorflow", "keras", "pandas", "pydantic", "PIL", "scipy"):
        sys.modules[absent] = None  # makes any import of it fail
    sys.path.insert(0, ".")

    import numpy as np
    from qlsearch_model import Model

    request, model = json.load(sys.stdin), Model(".")

    def outputs(case):
        model.set_thresholds(case["thresholds"])
        context = model.manifest["contexts"][case["context"]] if case["context"] >= 0 else None
        model.predict(np.reshape(case["input"], model.manifest["input_shape"]), context)
        return {name: view().ravel().tolist() for name, view in model.runner.outputs.items()}

    reply = {
        "scans": [model.predict_scan(scan) for scan in request.get("scans", ())],
        "cases": [outputs(case) for case in request.get("cases", ())],
        "point": model.configure(),
    }
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
