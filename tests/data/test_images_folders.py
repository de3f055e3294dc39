from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from qlsearch.data.images.options import FROM_DATA, ImageOptions
from qlsearch.data.images.read import image_names, is_images, read_images
from qlsearch.errors import InputError
from qlsearch.runtime.resize import resized


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*sources, like=None, part="train", **options):
    return read_images(sources, ImageOptions(**options), Path("cache"), like=like, part=part)


def draw(*names, size=(8, 6)):
    """Plain images under data/, whose red value is their place among `names`."""
    for red, name in enumerate(names):
        path = Path("data", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, (red, 100, 200)).save(path)


def reds(samples):
    return samples.inputs[:, 0, 0, 0].tolist()


def test_a_folder_per_class():
    draw("dog/b.PNG", "dog/a.bmp", "cat/more/c.png", "cat/.d.png", "__MACOSX/cat/c.png", "preview.png")
    Path("data/Empty").mkdir()
    Path("data/dog/notes.md").touch()
    samples = read("data")
    assert (reds(samples), samples.labels.tolist()) == ([2, 1, 0], ["cat", "dog", "dog"])
    assert image_names(["data"]) == ["cat/more/c.png", "dog/a.bmp", "dog/b.PNG"]
    assert samples.class_names == ("Empty", "cat", "dog")
    assert samples.inputs.shape == (3, 6, 8, 3) and not samples.inputs.flags.writeable
    assert "Skipped 1 image" in samples.notes[1] and "'Empty'" in samples.notes[2]
    assert read("data", part="test") is None
    assert read("data", channel_order="bgr").inputs[0, 0, 0].tolist() == [200, 100, 2]


def test_nested_folders_are_contexts_unless_the_classes_say_otherwise():
    draw("home/cup/a.png", "home/sofa/a.png", "office/cup/a.png")
    samples = read("data")
    assert (samples.contexts.tolist(), samples.labels.tolist()) == (["home", "home", "office"], ["cup", "sofa", "cup"])
    samples = read("data", classes=("office", "home"))
    assert (samples.contexts, samples.labels.tolist()) == (None, ["home", "home", "office"])


def test_a_subfolder_of_one_name_is_no_class_and_train_can_be_one():
    draw("bus/images/a.png", "train/images/a.png")
    assert read("data").labels.tolist() == ["bus", "train"]


def test_train_and_test_folders_inside_a_wrapper():
    draw("set/Train/cat/a.png", "set/Train/dog/a.png", "set/val/dog/a.png", "set/test/unlabelled.png")
    train = read("data")
    test = read("data", part="test", like=train.reading)
    assert (reds(train), reds(test), test.labels.tolist(), test.class_names) == ([0, 1], [2], ["dog"], ("cat", "dog"))
    assert "not used: ['test']" in train.notes[-1]
    assert image_names(["data"]) == ["set/val/dog/a.png"]


def test_files_to_predict_on():
    draw("known/cat/a.png", "known/dog/a.png")
    like = read("data/known", channel_order="bgr").reading
    draw("new/b.png", "new/a.png", "one.png", "days/monday/a.png", size=(20, 20))
    samples = read("data/new", "data/one.png", like=like)
    assert (samples.labels, samples.inputs.shape) == (None, (3, 6, 8, 3))
    assert samples.inputs[:, 0, 0, 2].tolist() == [1, 0, 2]
    assert image_names(["data/new", "data/one.png"]) == ["new/a.png", "new/b.png", "one.png"]
    assert read("data/days", like=like).labels is None
    draw("known/dogs/a.png")
    with pytest.raises(InputError, match="Did you mean 'dog'"):
        read("data/known", like=like)


def test_size_is_the_commonest_and_capped():
    draw("a/1.png", size=(10, 10))
    draw("a/2.png", "b/1.png", size=(400, 300))
    samples = read("data")
    assert samples.inputs.shape == (3, 72, 96, 3) and "300x400" in samples.notes[1]
    for wanted, expected in [((5, 5, FROM_DATA), (5, 5, 3)), ((5, 5), (5, 5)), ((120_000,), (120_000,))]:
        assert read("data", shape=wanted).inputs.shape == (3, *expected)
    with pytest.raises(InputError, match="1, 3 or 4"):
        read("data", shape=(3, 32, 32))


def test_kinds_of_pixel():
    Path("data/a").mkdir(parents=True)
    Image.fromarray(np.full((2, 2), 0x1234, np.uint16)).save("data/a/1.png")
    Image.new("L", (2, 2), 7).save("data/a/2.png")
    assert read("data").inputs[:, 0, 0].tolist() == [[0x12], [7]]
    Image.new("RGBA", (2, 2), (1, 2, 3, 4)).save("data/a/3.png")
    Image.new("P", (2, 2), (9, 8, 7)).save("data/a/4.png", transparency=b"\x80")
    assert read("data").inputs[:, 0, 0].tolist() == [[0x12] * 3, [7] * 3, [1, 2, 3], [9, 8, 7]]
    assert read("data", shape=(2, 2, 4), channel_order="bgr").inputs[2, 0, 0].tolist() == [3, 2, 1, 4]


def test_photos_are_turned_upright():
    Path("data/a").mkdir(parents=True)
    pixels = np.arange(6, dtype=np.uint8).reshape(2, 3)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(pixels).save("data/a/1.png", exif=exif)
    np.testing.assert_array_equal(read("data").inputs[0, ..., 0], np.rot90(pixels, -1))


def test_the_cache_serves_until_a_file_changes():
    draw("a/1.png", "b/1.png")
    first = Path(read("data").inputs.filename)
    written = first.stat().st_mtime_ns
    assert Path(read("data").inputs.filename).stat().st_mtime_ns == written
    draw("b/1.png", "a/1.png")
    assert reds(read("data")) == [1, 0]


def test_a_broken_image_is_named_and_leaves_nothing():
    draw("a/1.png", "b/2.jpg")
    broken = Path("data/b/2.jpg")
    broken.write_bytes(broken.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"2\.jpg"):
        read("data", shape=(6, 8, 3))
    assert not list(Path("cache").iterdir())


def test_too_many_pixels(monkeypatch):
    draw("a/1.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    with pytest.raises(InputError, match="too many pixels"):
        read("data")


def test_a_link_that_loops():
    draw("a/1.png", "b/1.png")
    Path("data/a/again").symlink_to("..")
    with pytest.raises(InputError, match="loops"):
        read("data")


def test_a_survey_with_floor_plans_is_not_images():
    draw("plans/1.png", "plans/2.png")
    assert is_images("data") and is_images("cifar10") and is_images("photo.JPG")
    Path("data/scans.csv").touch()
    assert not is_images("data") and not is_images("data/scans.csv")


@pytest.mark.parametrize(
    ("rule", "size", "expected"),
    [
        ("stretch", (1, 2), [[25, 45]]),
        ("stretch", (2, 1), [[15], [55]]),
        ("crop", (2, 2), [[10, 20], [50, 60]]),
        ("pad", (4, 4), [[0] * 4, [0, 10, 20, 30], [40, 50, 60, 70], [0] * 4]),
    ],
)
def test_resize_rules(rule, size, expected):
    image = np.arange(0, 80, 10, dtype=np.uint8).reshape(1, 2, 4, 1)
    assert resized(image, size, rule)[0, ..., 0].tolist() == expected
