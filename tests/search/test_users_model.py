import hashlib

import keras
import numpy as np
import pytest

import qlsearch
from qlsearch.runtime.model import Model
from qlsearch.search.attempts import read_attempts
from tests.searches import SHAPES, Searched, shape_images, survey_table, write_images, write_space, write_survey

SPACE = {
    "backbones": {"dense": {"width": 32}, "model": {"keep": 0.5}},
    "exits": {"count": [0, 1]},
    "compression": {"precisions": ["int8", "float32"]},
    "training": {"examples": 10_000},
}


def trained(model, inputs, labels, epochs):
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", jit_compile=False)
    model.fit(inputs, labels, batch_size=64, epochs=epochs, verbose=0)
    return model


@pytest.fixture(scope="module")
def model():
    """It expects (pixels / 255 - 0.25) / 0.1."""
    keras.utils.set_random_seed(0)
    convolutions = [keras.layers.Conv2D(filters, 3, padding="same", activation="relu") for filters in (16, 32, 32)]
    ending = [keras.layers.GlobalMaxPooling2D(), keras.layers.Dense(4, activation="softmax")]
    pixels, labels = shape_images(3000, 0)
    return trained(
        keras.Sequential([keras.Input((16, 16, 1)), *convolutions, *ending]), (pixels / 255 - 0.25) / 0.1, labels, 3
    )


@pytest.fixture(scope="module")
def mine(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("mine")
    model.save(folder / "mine.keras")
    before = hashlib.sha256((folder / "mine.keras").read_bytes()).digest()
    files = {"model": folder / "mine.keras", "data": write_images(folder / "shapes.npz")}
    scaling = {"input_scale": "1/255", "input_mean": 0.25, "input_deviation": 0.1}
    searched = Searched.by(
        folder, files | scaling | {"space": write_space(folder / "space.yaml", SPACE), "networks": 3}
    )
    assert hashlib.sha256((folder / "mine.keras").read_bytes()).digest() == before
    return searched


def test_the_reference_bundle_answers_raw_pixels_as_keras_does_scaled_ones(mine, model, tmp_path):
    bundle = qlsearch.export(tmp_path / "bundle", trial=mine.summary.compared["reference"]["trial"], **mine.where)
    pixels, _ = shape_images(40, 5)
    expected = model.predict((pixels / 255 - 0.25) / 0.1, verbose=0)
    answers = qlsearch.predict(bundle, pixels)
    assert answers["label"].tolist() == [SHAPES[best] for best in expected.argmax(axis=1)]
    np.testing.assert_allclose(answers["confidence"], expected.max(axis=1), atol=1e-4)


def test_a_short_run_is_no_worse_than_a_plain_conversion(mine, tmp_path):
    found = mine.copied(tmp_path).again(max_drop=0.03)
    assert found.recommended["latency_ms"] <= found.compared["reference in int8"]["latency_ms"]
    assert found.recommended["test_error"] < found.compared["reference"]["test_error"] + 0.04


def test_the_pruned_model_is_tried_right_after_the_students(mine):
    study = mine.study()
    trained = [attempt for attempt in read_attempts(study.database, study.problem) if attempt.trains]
    assert [(attempt.backbone.get("model.keep"), attempt.state) for attempt in trained[:2]] == [
        (None, "done"),
        (0.5, "done"),
    ]


def test_a_wrong_scaling_stops_before_the_search(mine, tmp_path):
    with pytest.raises(qlsearch.InputError, match=r"scaled otherwise\. With --input-mean"):
        mine.copied(tmp_path).again(input_scale=None, input_mean=None, input_deviation=None)


def test_permuted_labels_stop_before_the_search(mine, tmp_path):
    with pytest.raises(qlsearch.InputError, match="classes are in another order"):
        mine.copied(tmp_path).again(classes=[*SHAPES[1:], SHAPES[0]])


def test_seen_data_alone_is_refused(mine, tmp_path):
    with pytest.raises(qlsearch.InputError, match="has not seen"):
        mine.copied(tmp_path).again(data=shape_images(300, 0), classes=SHAPES)


def test_inspect_lists_the_cuts(mine, model):
    found = qlsearch.inspect(mine.arguments["model"])
    assert [cut["shape"] for cut in found["cuts"]] == [(16, 16, 16), (16, 16, 32), (32,)]
    assert found["whole"]["parameters"] == model.count_params()
    assert found["cuts"][0]["flops"] == 16 * 16 * 16 * 10
    assert all(cut["latency_ms"] > 0 for cut in found["cuts"])


def test_a_survey_model_keeps_its_column_order_and_its_mark_for_not_heard(tmp_path):
    table = survey_table(seed=0)
    features, rooms = list(table.columns[:24])[::-1], sorted(set(table["room"]))
    assert (table[features] == 100).any(axis=None)
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Dense(32, activation="relu"), keras.layers.Dense(len(rooms), activation="softmax")]
    inputs = (table[features].to_numpy() + 70) / 20
    model = trained(keras.Sequential([keras.Input((24,)), *layers]), inputs, np.searchsorted(rooms, table["room"]), 40)
    model.save(tmp_path / "rooms.h5")
    files = {name: write_survey(tmp_path / f"{name}.csv", seed) for seed, name in enumerate(("data", "test"))}
    arguments = {"model": tmp_path / "rooms.h5", "features": features, "input_mean": -70, "input_deviation": 20}
    searched = Searched.by(tmp_path, files | arguments | {"networks": 0, "quantize": False})

    helper = Model(qlsearch.export(tmp_path / "bundle", **searched.where))
    answers = [helper.predict_scan(scan[scan < 0].to_dict()) for _, scan in table[features][::9].iterrows()]
    expected = model.predict(inputs[::9], verbose=0)
    assert [answer.label for answer in answers] == [rooms[best] for best in expected.argmax(axis=1)]
    np.testing.assert_allclose([answer.confidence for answer in answers], expected.max(axis=1), atol=1e-3)


def test_a_middling_model_that_needs_no_scaling_is_accepted(tmp_path):
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Rescaling(1 / 64, -1), keras.layers.Conv2D(2, 3), keras.layers.GlobalMaxPooling2D()]
    model = keras.Sequential([keras.Input((16, 16, 1)), *layers, keras.layers.Dense(4, activation="softmax")])
    trained(model, *shape_images(3000, 0), 10).save(tmp_path / "weak.keras")
    arguments = {"model": tmp_path / "weak.keras", "data": write_images(tmp_path / "shapes.npz")}
    found = Searched.by(tmp_path, arguments | {"networks": 0, "quantize": False}).summary
    assert 0.15 < found.recommended["test_error"] < 0.6
