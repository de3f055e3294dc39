"""How the public surveys are read, from a folder that holds uji/ and csu/."""

from pathlib import Path
from typing import Any

SITES = ("uji", "csu")
_CSU_PIXELS_PER_METRE = ("engr0=14.2", "engr1=17", "glover=19", "libstudy=18", "sciences=14")


def site_options(site: str, folder: Path) -> dict[str, Any]:
    if site == "uji":
        return {"data": folder / "uji/trainingData.csv.gz", "test": folder / "uji/validationData.csv.gz"}
    return {
        "data": [f"{folder}/csu/train/{phone}_*" for phone in ("OP3", "LG", "BLU")],
        "test": [f"{folder}/csu/test/{phone}_*" for phone in ("HTC", "MOTO", "S7")],
        "name_pattern": "{phone}_{building}",
        "scale": _CSU_PIXELS_PER_METRE,
    }
