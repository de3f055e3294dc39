import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from qlsearch.data.images import store
from qlsearch.data.images.options import FROM_DATA, ImageOptions
from qlsearch.data.images.read import image_names, is_images, read_images
from qlsearch.errors import InputError

CIFAR100 = Path(__file__).parents[3] / "shared/data/cifar/cifar100.npz"
X = np.random.default_rng(0).integers(0, 256, (4, 6, 8, 3), dtype=np.uint8)
Y = np.array([2, 0, 1, 2])


@pytest.fixture
def read(tmp_path):
    def read(*sources, like=None, part="train", **options):
        return read_images(sources, ImageOptions(**options), tmp_path / "cache", like=like, part=part)

    return read


@pytest.fixture
def npz(tmp_path):
    def save(name="data.npz", **arrays):
        np.savez_compressed(tmp_path / name, **arrays)
        return str(tmp_path / name)

    return save


def test_npz_with_both_parts_names_and_contexts(read, npz):
    names = {"class_names": ["owl", "cat", "bus"], "context_names": [b"animal", b"vehicle"]}
    path = npz(x_train=X, y_train=Y, X_test=X[:1], y_test=[1], context_train=[1, 0, 0, 1], context_test=[0], **names)
    train = read(path)
    test = read(path, part="test", like=json.loads(json.dumps(train.reading)))
    np.testing.assert_array_equal(train.inputs, X, strict=True)
    assert train.labels.tolist() == ["bus", "owl", "cat", "bus"]
    assert train.contexts.tolist() == ["vehicle", "animal", "animal", "vehicle"]
    assert train.notes == ("4 inputs of 6x8x3 (uint8) in 3 classes and 2 contexts.",)
    assert (test.labels.tolist(), test.contexts.tolist()) == (["cat"], ["animal"])
    assert test.reading == train.reading
    assert train.reading == {
        "kind": "images",
        "shape": [6, 8, 3],
        "resize": "stretch",
        "channel_order": "rgb",
        "classes": ["owl", "cat", "bus"],
        "peak": 255,
    }
    assert is_images(path) and image_names([path]) is None


def test_sources_without_a_test_part(read, npz):
    assert read(npz(x=X, y=Y), (X, Y), part="test") is None


@pytest.mark.parametrize(
    "labels",
    [Y, Y[:, None], Y.astype(float), np.eye(3)[Y], np.eye(3, dtype=bool)[Y], *(Y.astype(t) for t in "USO")],
)
def test_forms_of_labels(read, labels):
    samples = read((X, labels))
    assert (samples.labels.tolist(), samples.class_names) == (["2", "0", "1", "2"], ("0", "1", "2"))


def test_class_order(read):
    assert read((X, np.array([0, 1, 2, 10]))).class_names == tuple(map(str, range(11)))
    assert read((X, np.array([True, False, True, True]))).labels.tolist() == ["1", "0", "1", "1"]
    assert read((X, np.array(["b", "a", "B", "a"]))).class_names == ("B", "a", "b")
    assert read((X, Y), classes=("z", "y", "x")).labels.tolist() == ["x", "z", "y", "x"]


def test_classes_reorder_or_rename_those_of_the_file(read, npz):
    path = npz(x=X, y=Y, class_names=["owl", "cat", "bus"])
    reordered = read(path, classes=("bus", "cat", "owl"))
    assert (reordered.labels.tolist(), reordered.class_names) == (["bus", "owl", "cat", "bus"], ("bus", "cat", "owl"))
    renamed = read(path, classes=("bird", "cat", "coach"))
    assert renamed.labels.tolist() == ["coach", "bird", "cat", "coach"]
    assert "Renamed" in renamed.notes[-1]


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        (Y[:3], None, "each of the 4 inputs"),
        (Y - 1, None, "one class per row"),
        (Y / 4, None, "one class per row"),
        (np.array([0, 1, np.nan, 1]), None, "one class per row"),
        (np.ones((4, 3)), None, "one class per row"),
        (Y * 10**9, None, "past the limit"),
        (Y, ("a", "b"), "go up to 2"),
        (np.array(["cat", "dogs"] * 2), ("cat", "dog"), "Did you mean 'dog'"),
    ],
)
def test_bad_labels(read, labels, classes, message):
    with pytest.raises(InputError, match=message):
        read((X, labels), classes=classes)


@pytest.mark.parametrize(
    ("own", "wanted", "expected"),
    [
        ((8, 8), None, (8, 8, 1)),
        ((128, 9), None, (128, 9)),
        ((128, 9), (128, 9, 1), (128, 9, 1)),
        ((20,), None, (20,)),
        ((8, 8, 1), (8, 8), (8, 8)),
        ((64,), (8, 8, 1), (8, 8, 1)),
        ((8, 8, 3), (192,), (192,)),
        ((8, 8), (8, 8, FROM_DATA), (8, 8, 1)),
    ],
)
def test_reshaping_keeps_the_values(read, own, wanted, expected):
    x = np.random.default_rng(0).normal(size=(4, *own))
    inputs = read((x, Y), shape=wanted).inputs
    np.testing.assert_array_equal(inputs, x.astype(np.float32).reshape(4, *expected), strict=True)


def test_channels_move_last(read):
    for shape in (None, (6, 8, 3)):
        np.testing.assert_array_equal(read((X.transpose(0, 3, 1, 2), Y), shape=shape).inputs, X)
    windows = X.reshape(4, 48, 3)
    np.testing.assert_array_equal(read((windows.transpose(0, 2, 1), Y), shape=(48, 3)).inputs, windows)


def test_arrays_are_resized_and_grey_gains_channels(read):
    grey = X[..., 0].astype(np.float32)
    halved = grey.reshape(4, 3, 2, 4, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(read((grey, Y), shape=(3, 4, 3)).inputs, np.stack([halved] * 3, axis=-1))
    assert read((X, Y), shape=(3, 4, FROM_DATA)).inputs.shape == (4, 3, 4, 3)


@pytest.mark.parametrize(("own", "wanted"), [((100, 3), (128, 3)), ((8, 8, 3), (8, 8, 1)), ((20,), (21,))])
def test_shapes_that_cannot_be_reached(read, own, wanted):
    with pytest.raises(InputError, match="is expected"):
        read((np.zeros((4, *own)), Y), shape=wanted)


def test_types_are_compact_and_values_kept(read):
    np.testing.assert_array_equal(read((X.astype(int), Y), channel_order="bgr").inputs, X, strict=True)
    np.testing.assert_array_equal(read((X.astype(int) - 9, Y)).inputs, X.astype(np.float32) - 9, strict=True)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e300])
def test_values_must_be_finite(read, value):
    x = X.astype(float)
    x[2, 1, 1, 1] = value
    with pytest.raises(InputError, match="Row 2 "):
        read((x, Y))


def test_inputs_alone_need_an_earlier_reading(read, tmp_path):
    np.save(path := str(tmp_path / "x.npy"), X)
    with pytest.raises(InputError, match="no labels"):
        read(path)
    samples = read(path, like=read((X / 255, Y)).reading)
    assert samples.labels is None
    assert "reach 255, but those of the training data reach 1." in samples.notes[-1]


def test_big_arrays_stream_through_the_cache(read, npz, monkeypatch):
    monkeypatch.setattr(store, "IN_MEMORY_BYTES", 100)
    monkeypatch.setattr(store, "VALUES_PER_PIECE", 300)
    for x in (X, np.asfortranarray(X / 2), X / 4):
        path = npz(x=x, y=Y)
        for sources in ([path], [path, (x, Y)]):
            inputs = read(*sources).inputs
            assert isinstance(inputs, np.memmap) and not inputs.flags.writeable
            np.testing.assert_array_equal(inputs, np.concatenate([x] * len(sources)))


def test_unusable_files(read, npz, tmp_path):
    cut = Path(npz("cut.npz", x=X, y=Y))
    cut.write_bytes(cut.read_bytes()[:200])
    for path, message in [
        (npz("objects.npz", x=X, y=Y.astype(object)), "could run code"),
        (npz("keys.npz", pictures=X), "pictures.*no x_train"),
        (npz("empty.npz", x=X[:, :0], y=Y), "one input per row"),
        (npz("no-rows.npz", x=X[:0], y=Y[:0]), "one input per row"),
        (npz("scalar.npz", x=1, y=1), "one input per row"),
        (str(cut), "damaged"),
        (str(tmp_path / "absent.npz"), "No such file"),
        ("cifar11", "fashion-mnist or cifar10"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path)


@pytest.mark.parametrize("shape", [(10**9, 4), (1, 10**5, 10**5), (10**7, 1000, 1000)])
def test_sizes_are_refused_from_the_header(read, tmp_path, shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match="past the limit"):
        read(str(tmp_path / "huge.npz"))


@pytest.mark.parametrize("options", [{"shape": (0, 8, 3)}, {"shape": (FROM_DATA,)}, {"classes": ("a", "a")}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=r"at least 1|twice"):
        ImageOptions(**options)


@pytest.mark.skipif(not CIFAR100.exists(), reason="needs ../shared/data")
def test_cifar100_contexts(read):
    samples = read(str(CIFAR100), part="test")
    assert samples.notes == ("3,000 inputs of 32x32x3 (uint8) in 100 classes and 20 contexts.",)
    assert set(samples.contexts[samples.labels == "shark"]) == {"fish"}
