"""The same survey in every form that a file can take."""

import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.survey.limits import LIMITS
from qlsearch.data.survey.options import SurveyOptions
from qlsearch.data.survey.read import is_survey, read_survey
from qlsearch.errors import InputError

PLAIN = "ap2,ap10,x,y,room\n-50,100,1.5,2,Hall\n-61.5,-70,3,4.25,Lab\n"


def read_bytes(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return read_survey([str(path)], SurveyOptions())


def assert_is_plain(samples):
    assert samples.features == ("ap2", "ap10")
    assert samples.inputs.dtype == np.float32
    assert samples.inputs.tolist() == [[-50, NOT_HEARD], [-61.5, -70]]
    assert samples.positions.tolist() == [[1.5, 2], [3, 4.25]]
    assert samples.labels.tolist() == ["Hall", "Lab"]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", ", "),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("Hall\n", "Hall,\n").replace("Lab\n", "Lab,\n"),
        PLAIN.replace("\n", "\n\n  \n,,,,\n"),
        PLAIN.replace("-", "\u2212").replace("50", "50 dBm"),
        PLAIN.replace("100", "n/a"),
        "Survey of level 2, east wing\nRows,2\n\n" + PLAIN,
        "Survey,,,,\nRows,2,,,\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
    ],
)
def test_text_forms(tmp_path, text):
    assert_is_plain(read_bytes(tmp_path / "survey.csv", text))


def test_gzip_zip_and_parquet(tmp_path):
    assert_is_plain(read_bytes(tmp_path / "survey.CSV.GZ", gzip.compress(PLAIN.encode())))
    frame = pd.read_csv(io.StringIO(PLAIN), na_values=[100]).astype({"room": "category"}).set_axis([7, 3])
    assert_is_plain(read_bytes(tmp_path / "survey.parquet", frame.to_parquet()))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("site/survey.csv", PLAIN)
        archive.writestr("site/README.txt", "About the site")
        archive.writestr("__MACOSX/site/._survey.csv", b"\xff")
    assert_is_plain(read_bytes(tmp_path / "survey.zip", packed.getvalue()))


def test_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Taken on a Monday"])
    rows = [
        ["Survey"],
        [],
        ["ap2", "ap10", "x", "y", "room"],
        [-50, None, 1.5, 2, "Hall"],
        [-61.5, -70, 3, 4.25, "Lab"],
    ]
    sheet = book.create_sheet("scans")
    for row in rows:
        sheet.append(row)
    path = tmp_path / "survey.xlsx"
    book.save(path)
    assert_is_plain(read_survey([str(path)], SurveyOptions()))
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="several sheets"):
        read_survey([str(path)], SurveyOptions())


@pytest.mark.parametrize("header", ["1,2,3,room", "0,1,2,label"])
def test_numbers_as_column_names(tmp_path, header):
    samples = read_bytes(tmp_path / "survey.csv", f"{header}\n-50,-60,100,Hall\n-51,-61,100,Lab\n")
    assert samples.features == tuple(header.split(",")[:3])
    assert samples.labels.tolist() == ["Hall", "Lab"]


def test_title_above_a_table_without_header(tmp_path):
    samples = read_bytes(tmp_path / "survey.txt", "Flat\t\t\n-50\t-60\t1\n-51\t-61\t1\n")
    assert samples.inputs.tolist() == [[-50, -60], [-51, -61]]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "ap1,ap2,x,y\n", "no rows"),
        ("a.csv", PLAIN + "-50,-6", "row 4: expected 5 cells"),
        ("a.csv", PLAIN.replace("-70", "weak"), "data row 2: ap10 is 'weak'"),
        ("a.csv", PLAIN.replace("1.5,2", '"1,500",2'), "x is '1,500'"),
        ("a.csv", PLAIN.replace("Hall", '"Hall'), "quotation mark"),
        ("a.csv", PLAIN + "-111.5,30,4.5,6.25,Total\n", "Delete the row"),
        ("a.csv", PLAIN.replace("ap2,", ""), "4 column names above rows of 5"),
        ("a.csv", PLAIN.encode("utf-16"), "UTF-8"),
        ("a.csv.gz", gzip.compress(PLAIN.encode())[:-12], "can't be read"),
        ("a.xlsx", PLAIN, "can't be read"),
        ("a.parquet", PLAIN, "can't be read"),
        ("a.zip", PLAIN, "zip archive"),
    ],
)
def test_broken_files_are_refused(tmp_path, name, data, message):
    with pytest.raises(InputError, match=message):
        read_bytes(tmp_path / name, data)


@pytest.mark.parametrize(
    ("limit", "most"),
    [("unpacked bytes", 1000), ("rows", 50), ("columns", 4), ("cells", 99), ("access points", 1), ("files", 0)],
)
def test_limits(tmp_path, monkeypatch, limit, most):
    monkeypatch.setitem(LIMITS, limit, most)
    with pytest.raises(InputError, match=f"limit of {most:,} {limit}"):
        read_bytes(tmp_path / "a.csv.gz", gzip.compress((PLAIN + "-50,-60,1,2,Hall\n" * 100).encode()))


def test_is_survey(tmp_path):
    for name in ("tables/a.csv", "tables/deep/b.xlsx", "images/labels.csv", "images/cat/1.png", "images/cat/2.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    surveys = ["uji", "uji-test", "a.CSV.gz", str(tmp_path / "tables"), str(tmp_path / "tables/*")]
    others = ["digits.npz", "photo.png", str(tmp_path / "images"), str(tmp_path / "images/*/*.png")]
    assert [source for source in surveys + others if is_survey(source)] == surveys


READING = st.one_of(st.none(), st.integers(-198, -42).map(lambda half: half / 2))
COORDINATE = st.integers(-4000, 4000).map(lambda quarter: quarter / 4)
ROOM = st.sampled_from(["Hall", "2.10", "007", "Büro, Süd", 'the "big" one', "a;b"])
SCAN = st.tuples(st.lists(READING, min_size=4, max_size=4), COORDINATE, COORDINATE, ROOM)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    scans=st.lists(SCAN, min_size=1, max_size=8),
    order=st.permutations(range(8)),
    separator=st.sampled_from(",;\t"),
    decimal_comma=st.booleans(),
    mark=st.sampled_from(["100", "0", "-100", "-105", "-110", "-200", "", "NaN"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "\ufeff", "Site survey\n\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_is_written_is_read(
    tmp_path_factory, scans, order, separator, decimal_comma, mark, line_end, title, quoting
):
    def number(value):
        return mark if value is None else f"{value:g}".replace(".", "," if decimal_comma else ".")

    rows = [[*(f"AA-BB-CC-00-00-0{ap}" for ap in range(4)), "X", "Y", "Room", "id"]]
    rows += [[*map(number, dbm), number(x), number(y), room, index] for index, (dbm, x, y, room) in enumerate(scans)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([row[index] for index in order] for row in rows)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes((title + text.getvalue()).encode())

    samples = read_survey([str(path)], SurveyOptions(units="metres"))

    assert samples.features == tuple(f"aa:bb:cc:00:00:0{ap}" for ap in range(4))
    assert samples.inputs.tolist() == [[NOT_HEARD if value is None else value for value in scan[0]] for scan in scans]
    assert samples.positions.tolist() == [[x, y] for _, x, y, _ in scans]
    assert samples.labels.tolist() == [scan[3] for scan in scans]


LOG = "scan,time,bssid,rssi,x,y\n1,10:00,a,-50,1,2\n1,10:00,b,-60,1,2\n2,10:01,a,-55,3,4\n2,10:01,b,-65,3,4\n"
EDIT = st.tuples(st.integers(0, 100), st.integers(0, 12), st.text(',;"\n\r\t -.0159ex#\0é', max_size=4))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(text=st.sampled_from([PLAIN, LOG, "-50,-60,1\n-51,-61,1\n"]), edits=st.lists(EDIT, min_size=1, max_size=4))
def test_damaged_text_is_read_or_refused(tmp_path_factory, text, edits):
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    try:
        samples = read_bytes(tmp_path_factory.getbasetemp() / "damaged.csv", text)
    except InputError:
        return
    assert len(samples) > 0
    assert (samples.inputs >= NOT_HEARD).all()
    assert samples.positions is None or np.isfinite(samples.positions).all()
