"""What the columns, values and names of a survey's files are taken to mean."""

import json

import numpy as np
import pytest

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.positions import to_user_units
from qlsearch.data.survey.read import read_survey
from qlsearch.errors import InputError

N = NOT_HEARD


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads one text, or files by name, of which those in `positions` are side files. A space ends a line."""
    monkeypatch.chdir(tmp_path)

    def read(files, like=None, **options):
        files = {"survey.csv": files} if isinstance(files, str) else files
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text.replace(" ", "\n").replace("~", " ") + "\n")
        reading = None if like is None else json.loads(json.dumps(like.reading, allow_nan=False))
        return read_survey(list(files), SurveyOptions(**options), like=reading)

    return read


def test_other_numbers_never_become_inputs(read):
    samples = read(
        ",id,AP1,AP2,AP1~RTT(mm),AP2_dist,mag_x,bias,SPACEID,PosX,PosY,Level,user,phone"
        " 0,7,-50,100,-300,4.5,-45.2,-60,106,-40,-50,1.0,u,p 1,8,-55,100,2500,3,-44,-61,107,-41,-52,~02,u,q"
    )
    assert samples.features == ("AP1", "AP2")
    assert samples.positions.tolist() == [[-40, -50], [-41, -52]]
    assert (samples.floors.tolist(), samples.phones.tolist(), samples.labels) == (["1", "2"], ["p", "q"], None)
    assert "Ignored columns: column 1, id, AP1 RTT(mm), AP2_dist, mag_x, bias, SPACEID, user" in samples.notes
    assert any(note.startswith("Not named like the APs: bias;") for note in samples.notes)


@pytest.mark.parametrize(
    ("text", "features"),
    [
        ("eduroam,guest,steps,flag,room -50,-60,4,0,a -51,,9,0,b", ("eduroam", "guest")),
        ("b1,b2,b3,b4,bias,room -50,-60,-70,-200,-40,a -51,-61,440,-200,-41,b", ("b1", "b2", "b3", "b4")),
        ("rss_m1,rss_m2,max_rssi,quat_x,room -50,-60,-50,-40,a", ("rss_m1", "rss_m2")),
        ("AABBCC000010,aabb.cc00.0009,room -50,-60,a", ("aa:bb:cc:00:00:09", "aa:bb:cc:00:00:10")),
    ],
)
def test_signal_columns(read, text, features):
    assert read(text).features == features


def test_columns_by_option_are_remembered(read):
    train = read("a,b,c,u,v,x,y -50,-60,-70,1,2,9,9", columns=("x=u", "y=5", "signal=a,b"))
    assert (train.features, train.positions.tolist()) == (("a", "b"), [[1, 2]])
    assert read("v,u,x,y,b 4,3,9,9,-60", like=train).positions.tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("0,100,100,-100", {}, [0, N, N, -100]),
        ("0,0,-100,-60", {}, [N, N, -100, -60]),
        ("-105,-105,-100,-60", {}, [N, N, -100, -60]),
        ("-200,-198,-110,-109", {}, [N, N, N, -109]),
        ("-100,-103,-60,-60", {}, [-100, -103, -60, -60]),
        ("1,1,0,-100", {"missing": 1}, [N, N, 0, -100]),
    ],
)
def test_not_heard(read, cells, options, expected):
    assert read(f"ap1,ap2,ap3,ap4,room {cells},a", **options).inputs.tolist() == [expected]


def test_an_unusual_mark_is_found_by_its_peak_and_remembered(read):
    train = read("ap1,ap2,room" + "".join(f" -95,{-40 - row},a" for row in range(30)))
    assert (train.inputs[:, 0] == N).all()
    assert read("ap1,ap2 -95,-50", like=train).inputs.tolist() == [[N, -50]]


def test_labels_have_one_spelling_but_rooms_stay_apart(read):
    samples = read("ap1,room -50,1.0 -50,~1 -50,1.000000e+00 -50,2.1 -50,2.10 -50,1E2 -50,Lab -50,lab -50,")
    assert samples.labels.tolist() == ["1", "1", "1", "2.1", "2.10", "1E2", "Lab", "lab"]
    assert "Dropped 1 scan without a label" in samples.notes
    assert "Kept apart, although they may be one label: 'Lab' and 'lab'" in samples.notes


def test_rows_without_truth_go_and_silent_scans_stay(read):
    samples = read("ap1,x,y,floor -50,1,,0 100,1,2,0 -52,3,4, -53,5,6,1")
    assert samples.inputs.tolist() == [[N], [-53]]
    assert samples.notes[-2:] == ("Dropped 1 scan without coordinates", "Dropped 1 scan without a floor")


def test_like_keeps_features_and_every_scan(read):
    train = read("aa:00:00:00:00:02,aa:00:00:00:00:01,WAP3,x,y,room -50,100,-70,1,2,a")
    test = read("wap3,AA-00-00-00-00-02,WAP9,x,y,room 0,-40,-30,,,b -75,0,0,5,6, 0,0,0,,,", like=train)
    assert test.features == train.features == ("aa:00:00:00:00:01", "aa:00:00:00:00:02", "WAP3")
    assert test.inputs.tolist() == [[N, -40, N], [N, N, -75], [N, N, N]]
    np.testing.assert_array_equal(test.positions, [[np.nan] * 2, [5, 6], [np.nan] * 2])
    assert test.labels.tolist() == ["b", "", ""]
    assert {"Ignored 1 unknown AP", "Absent, so not heard: 1 of the 3 known APs"} <= set(test.notes)
    assert read("WAP3,WAP9 , -60,", like=train).inputs.tolist() == [[N, N, N], [N, N, -60]]
    assert read("bssid,rssi wap3,-61 other,-40", like=train).inputs.tolist() == [[N, N, -61]]
    with pytest.raises(InputError, match="None of the data's APs"):
        read("ap1,ap2 -50,-60", like=train)
    with pytest.raises(InputError, match="has no header"):
        read("-50,-60,-70", like=train)
    named = read("-50,-60", like=train, features=("WAP3", "AA0000000001"))
    assert named.inputs.tolist() == [[-60, N, -50]]


def test_features_fix_the_order(read):
    samples = read("ap1,ap2,ap3,room -51,-52,-53,a", features=("ap3", "ap7", "ap1"))
    assert (samples.features, samples.inputs.tolist()) == (("ap3", "ap7", "ap1"), [[-53, N, -51]])


@pytest.mark.parametrize(
    "log",
    [
        "scan,bssid,rssi,room 1,a,-50,A 1,B,-60,A 1,a,-58,A 2,b,-65,B 2,c,-100,B",
        "sample,mac,level,room 1,a,-50,A 1,b,-65,B 1,b,-60,A 1,c,-100,B",
        "scan,bssid,rssi,room 1,a,-50,A 1,b,-60, 2,b,-65, 2,c,-100,B",
        "timestamp,ssid,bssid,freq,rssi,room 5,n,a,2412,-50,A 5,n,b,2412,-60,A 9,n,b,2412,-65,B 9,n,c,5180,-100,B",
    ],
)
def test_logs(read, log):
    samples = read(log)
    assert samples.inputs.tolist() == [[-50, -60, N], [N, -65, -100]]
    assert samples.labels.tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("log", "columns"),
    [
        ("walk,scan,ap,rss,x,y 1,1,a,-50,1,2 2,1,a,-51,1,2 1,1,b,-60,1,2 2,1,b,-61,1,2", ()),
        ("time,scan,ap,rss,x,y 1,1,a,-50,1,2 1,1,b,-60,1,2 9,1,a,-51,1,2 9,1,b,-61,1,2", ()),
        ("time,scan,ap,rss,x,y 1,1,a,-50,1,2 2,1,b,-60,1.1,2 3,2,a,-51,1,2 4,2,b,-61,1.3,2", ()),
        ("1,1,a,-50,1,2 1,1,b,-60,1,2 2,1,a,-51,1,2 2,1,b,-61,1,2", ("scan=1-2", "bssid=3", "rssi=4", "x=5", "y=6")),
    ],
)
def test_what_identifies_a_scan(read, log, columns):
    samples = read(log + " 7,7,c,-70,5,6 7,7,a,-71,5,6", columns=columns)
    assert samples.inputs[:2, :2].tolist() == [[-50, -60], [-51, -61]]
    assert samples.positions[:2].tolist() == [[1, 2], [1, 2]]


def test_repeats_at_the_end_of_a_log_are_not_new_scans(read):
    rows = [f"{scan},ap{ap},-60,A" for scan in (1, 2) for ap in range(20)]
    repeats = [f"{scan},ap{ap},-50,A" for scan in (1, 2) for ap in range(3)]
    samples = read(" ".join(["scan,bssid,rssi,room", *rows, *repeats]))
    assert samples.inputs.tolist() == [[-50] * 3 + [-60] * 17] * 2


def test_files_without_header(read):
    train = read("3,-60,0,-50 3,0,0,-51 4,-62,0,0 4,-63,0,-53")
    assert (train.features, train.labels.tolist()) == (("ap1", "ap2", "ap3"), ["3", "3", "4", "4"])
    assert read("0,-60,0,-50", like=train).labels.tolist() == ["0"]
    assert read("-1,-70,-80", like=train).inputs.tolist() == [[-1, -70, -80]]
    with pytest.raises(InputError, match="2 signal columns, but 3 were expected"):
        read("-70,-80", like=train)


def test_side_files_and_heights(read):
    files = {"rss.csv": "-50,100 -51,-61 -52,-62", "xyz.csv": "1,2,0.1 ,, 5,6,3.8", "devices.csv": "Nexus~7 b c"}
    train = read(files, positions=("xyz.csv", "devices.csv"))
    assert train.inputs.tolist() == [[-50, N], [-52, -62]]
    assert (train.floors.tolist(), train.phones.tolist()) == (["0", "1"], ["Nexus 7", "c"])
    test = read({"a.csv": "-50,-60 -50,-60", "b.csv": "z,y,x 4.2,2,1 11,2,1"}, like=train, positions=("b.csv",))
    assert (test.floors.tolist(), test.positions[0].tolist()) == (["1", "height 11"], [1, 2])
    files["xyz.csv"] = "2,1,0,A 4,3,0,A 6,5,1,B"
    numbered = read(files | {"devices.csv": "a b c"}, positions=("xyz.csv", "devices.csv"), columns=("y=1", "x=2"))
    assert numbered.positions.tolist() == [[1, 2], [3, 4], [5, 6]]
    with pytest.raises(InputError, match=r"3 rows but xy\.csv has 2"):
        read({"rss.csv": files["rss.csv"], "xy.csv": "1,2 3,4"}, positions=("xy.csv",))


def test_degrees_become_metres_and_back(read):
    train = read("ap1,lat,lon -50,60.000,25.000 -51,60.001,25.000 -52,60.000,25.001 -53,0,0")
    assert np.linalg.norm(train.positions[1:] - train.positions[0], axis=1) == pytest.approx([111.41, 55.80], abs=0.01)
    test = read("ap1,x,y -50,25.001,60.000", like=train)
    assert test.positions == pytest.approx(train.positions[2:])
    assert to_user_units(test.positions, None, train.reading)[0] == pytest.approx([25.001, 60], abs=1e-9)
    with pytest.raises(InputError, match="were degrees"):
        read("ap1,x,y -50,3,4", like=train)


def test_metres_under_other_names(read):
    assert read("ap1,longitude,latitude -50,-7541,4864920").reading["projection"] is None
    assert read("ap1,x~(cm),y~(cm) -50,150,300").positions.tolist() == [[1.5, 3]]


CAMPUS = {
    "one_north.csv": "ap1,ap2,x,y -50,-60,10,20 -51,-100,30,40",
    "one_south.csv": "ap4,ap3,x,y -70,-80,10,20",
    "two_north.csv": "x,y,ap2,ap1 10,20,-62,-52",
}


def test_buildings_from_file_names_with_a_scale_each(read):
    with pytest.raises(InputError, match=r"--name-pattern '\{phone\}_\{building\}'"):
        read(CAMPUS)
    options = {"name_pattern": "{phone}_{building}", "scale": ("north=10", "south=5")}
    train = read(CAMPUS, **options)
    assert train.inputs.tolist() == [[-50, -60, N, N], [-51, N, N, N], [N, N, -80, -70], [-52, -62, N, N]]
    assert train.positions.tolist() == [[1, 2], [3, 4], [2, 4], [1, 2]]
    assert train.phones.tolist() == ["one", "one", "one", "two"]
    assert to_user_units(train.positions, train.buildings, train.reading)[2].tolist() == [10, 20]
    assert read(dict(reversed(CAMPUS.items())), **options).reading == train.reading
    assert read({"new_south.csv": "ap3,x,y -50,5,5"}, like=train).positions.tolist() == [[1, 1]]
    unknown = read({"new_scans.csv": "ap3,x,y -50,5,5"}, like=train)
    assert unknown.buildings is None and np.isnan(unknown.positions).all()
    for scale, message in (("north=10", "leaves out south"), ("nort=10", "Did you mean 'north'"), ("0", "positive")):
        with pytest.raises(InputError, match=message):
            read(CAMPUS, name_pattern="*_{building}", scale=(scale,))


def test_more_facts_in_file_names(read):
    assert read({"floor1.csv": "ap1,x,y -50,1,2", "floor_-1.csv": "ap1,x,y -50,1,2"}).floors.tolist() == ["1", "-1"]
    rooms = read({"hall/a.csv": "-50,-60", "lab/a.csv": "-51,-61"}, name_pattern="{label}/*")
    assert rooms.labels.tolist() == ["hall", "lab"]


def test_a_folder_of_training_and_test_files_is_not_merged(read):
    read({"site/train.csv": "ap1,room -50,a", "site/test.csv": "ap1,room -50,a"})
    with pytest.raises(InputError, match="both training and test"):
        read_survey(["site"], SurveyOptions())
    assert len(read_survey(["site/*.csv", "site/test.csv"], SurveyOptions())) == 2


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("time", "1706745595", "1706745605"),
        ("timestamp", "1706745595000", "1706745605000"),
        ("time", "20240131235955", "20240201000005"),
        ("time", "45322.99994213", "45323.00005787"),
        ("datetime", "2024-01-31T23:59:55Z", "2024-02-01T01:00:05+01:00"),
        ("date", "31.01.2024~23:59:55", "01.02.2024~0:00:05"),
        ("date", "1/31/24~11:59:55~PM", "2/1/24~12:00:05~AM"),
        ("date,time", "2024-01-31,23:59:55", "2024-02-01,00:00:05"),
    ],
)
def test_times(read, header, first, second):
    samples = read(f"ap1,room,{header} -50,a,{first} -50,a,{second}")
    assert samples.times == pytest.approx([1706745595, 1706745605], abs=0.01)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ("ap1,ap2,spot -50,-60,a", {}, "neither coordinates nor labels. Unused columns: spot"),
        ("-50,-60,1.5,2 -50,-60,1.5,2", {}, "--column x=NAME"),
        ("ap1,x,room -50,1,a", {}, "no y"),
        ("ap1,x,X,y -50,1,2,3", {}, "several columns for x"),
        ("net,net,room -50,-60,a", {}, "two signal columns"),
        ("ap1,ap2,room 56,61,a", {}, "ap1 is '56'.*dBm"),
        ("c1,c2,c3,c4,x,y -50,-60,-70,2,1,2", {}, "c4 is '2'"),
        ("ap1,ap2,room" + " -0.5,-1.2,a" * 20, {}, "convert the signals to dBm"),
        ("ap1,lon,lat -50,3,4 -50,30,40", {}, "--units"),
        ("ap1,x,y -50,25.001,60.001 -50,25.002,60.002", {}, "--units"),
        ("ap1,lon,lat -50,31.001,121.001 -50,31.002,121.002", {}, "swapped"),
        ("ap1,x_px,y_px -50,30,40", {}, "--scale"),
        ("ap1,x,y,z -50,1,2,0.5 -50,1,2,2 -50,1,2,3.5", {}, "don't give floors"),
        ("mac1,rssi1,mac2,rssi2,room aa0000000001,-50,aa0000000002,-60,a", {}, "MAC addresses in mac1"),
        ("bssid,rssi,room a,-50,A b,-60,A a,-51,A b,-61,A", {}, "most APs repeat.*--column scan="),
        ("time,bssid,rssi,room 1,a,-50,A 2,b,-60,A 3,c,-70,A", {}, "most scans hear one AP"),
        ("ap1,room -50,a", {"columns": ("flor=room",)}, "Did you mean 'floor'"),
        ("ap1,room -50,a", {"columns": ("floor=etage",)}, "matches no column"),
        ("ap1,room -50,a", {"name_pattern": "{phone}_{building}"}, "doesn't fit"),
        ("ap1,room -50," + "a" * 201, {}, "200 characters"),
        ({"a.csv": "ap1,x,y,floor -50,1,2,0", "b.csv": "ap1,x,y -50,1,2"}, {}, "b.csv has no floor"),
        ({"a.csv": "ap1,ap2,room -50,-60,a", "b.csv": "-50,-60,a -50,-60,a"}, {}, "can't be matched"),
    ],
)
def test_what_is_not_plain_is_refused(read, files, options, message):
    with pytest.raises(InputError, match=message):
        read(files, **options)
