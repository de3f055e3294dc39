"""Public surveys, where a copy lies beside the repository."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.read import read_survey
from qlsearch.errors import InputError

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public surveys are not at ../shared/data")


def read(source, like=None, **options):
    return read_survey([str(DATA / source)], SurveyOptions(**options), like=like)


def test_ujiindoorloc():
    train = read("uji/trainingData.csv.gz")
    assert (train.inputs.shape, (train.inputs == 0).sum(), train.labels) == ((19937, 520), 137, None)
    test = read("uji/validationData.csv.gz", like=train.reading)
    raw = pd.read_csv(DATA / "uji/validationData.csv.gz")
    np.testing.assert_array_equal(test.inputs, raw.filter(like="WAP").replace(100, NOT_HEARD))
    np.testing.assert_allclose(test.positions, raw[["LONGITUDE", "LATITUDE"]], rtol=1e-12)
    assert test.floors.tolist() == raw["FLOOR"].astype(str).tolist()


def test_csu():
    with pytest.raises(InputError, match="--name-pattern"):
        read("csu/test/LG_*")
    train = read("csu/train/LG_engr*", name_pattern="{phone}_{building}", scale=("engr0=14.2", "engr1=17"))
    test = read("csu/test/S7_engr1.csv", like=train.reading)
    raw = pd.read_csv(DATA / "csu/test/S7_engr1.csv")
    expected = raw.reindex(columns=train.features, fill_value=-100).replace(-100, NOT_HEARD)
    np.testing.assert_array_equal(test.inputs, expected)
    np.testing.assert_allclose(test.positions, raw[["x", "y"]] / 17)


def test_tampere():
    sides = [str(DATA / f"layouts/tampere/Training_{kind}_21Aug17.csv") for kind in ("coordinates", "device", "date")]
    samples = read("layouts/tampere/Training_rss_21Aug17.csv", positions=sides)
    assert samples.inputs.shape == (697, 992)
    assert np.unique(samples.floors, return_counts=True)[1].tolist() == [226, 197, 139, 118, 17]
    assert (samples.positions[0].tolist(), samples.phones[0]) == ([141.67, 47.594], "asus Nexus 7")
    assert samples.times[0] == pd.Timestamp("2017-08-19 15:52:25").timestamp()


def test_labels_only():
    rooms = read("layouts/wifi_localization.txt")
    assert (rooms.inputs.shape, set(rooms.labels)) == ((2000, 7), set("1234"))
    beacons = read("layouts/iBeacon_RSSI_Labeled.csv")
    assert (beacons.inputs.shape, len(set(beacons.labels))) == ((1420, 13), 105)
    assert beacons.times[665] == pd.Timestamp("2016-10-03 11:55").timestamp()
