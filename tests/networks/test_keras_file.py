import json
import zipfile

import h5py
import keras
import numpy as np
import pytest
import tf_keras
from keras import layers

from qlsearch.errors import InputError
from qlsearch.graph.graph import INPUT, Graph
from qlsearch.networks.keras_file.load import load_classifier
from qlsearch.networks.model import build_model

pytestmark = pytest.mark.filterwarnings("ignore:You are saving your model as an HDF5")

FORMATS = [
    pytest.param(library, suffix, id=f"{library.__name__}{suffix}")
    for library in (keras, tf_keras)
    for suffix in (".keras", ".h5")
]


def samples(*shape, high=255):
    return np.random.default_rng(0).uniform(0, high, (6, *shape)).astype(np.float32)


def randomize(model):
    """Fresh batch normalisation does nothing, so it would hide mistakes."""
    random = np.random.default_rng(1)
    for layer in model._flatten_layers():
        if type(layer).__name__ == "BatchNormalization":
            layer.set_weights([random.uniform(0.5, 1.5, array.shape) for array in layer.get_weights()])
    return model


def saved(model, tmp_path, suffix=".keras"):
    path = tmp_path / f"model{suffix}"
    model.save(str(path))
    return path


def probabilities(graph, weights, inputs, library=keras):
    return np.asarray(keras.ops.softmax(build_model(graph, weights, library=library)(inputs)))


def kinds(graph):
    return [layer.kind for layer in graph.layers]


def table_model(*stack, loss=None):
    model = keras.Sequential([keras.Input((4,)), *stack])
    if loss:
        model.compile(loss=loss)
    return model


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


@pytest.mark.parametrize(("library", "suffix"), FORMATS)
def test_nested_branching_model_becomes_one_equal_graph(library, suffix, tmp_path):
    stock = library.layers
    normalization = stock.Normalization()
    normalization.adapt(samples(12, 12, 3, high=1) * np.float32([1, 2, 3]))
    features = library.Input((None, None, 3))
    x = stock.Conv2D(4, 3, use_bias=False, kernel_regularizer="l2", name="input")(normalization(features))
    x = stock.ReLU(6.0)(stock.BatchNormalization()(x))
    twice = stock.DepthwiseConv2D(3, padding="same", activation="hard_sigmoid")
    x = x + twice(twice(x))
    branch = stock.SeparableConv2D(3, 3, padding="same", activation=stock.LeakyReLU(0.1))(x)
    base = library.Model(features, stock.Concatenate()([x, stock.BatchNormalization()(branch)]))
    base.trainable = False
    pixels = library.Input((16, 14, 3))
    x = library.Sequential([stock.RandomFlip(), stock.RandomRotation(0.1), stock.Resizing(14, 14)])(pixels)
    x = base(1 - stock.CenterCrop(12, 12)(x) / 127.5, training=False)
    x = stock.Dropout(0.2)(stock.GlobalAveragePooling2D()(stock.SpatialDropout2D(0.1)(x)))
    model = randomize(library.Model(pixels, stock.Dense(5, activation="softmax")(x)))
    path = saved(model, tmp_path, suffix)
    before = path.read_bytes()

    graph, weights = load_classifier(path)

    inputs = samples(16, 14, 3)
    np.testing.assert_allclose(probabilities(graph, weights, inputs), model(inputs, training=False), atol=1e-5)
    assert path.read_bytes() == before
    assert Graph.model_validate_json(graph.model_dump_json()) == graph
    assert kinds(graph)[0] == "Resizing"
    assert kinds(graph)[-2:] == ["Dropout", "Dense"]
    assert kinds(graph).count("BatchNormalization") == 1  # the one after an activation
    assert graph.prepared_at == INPUT
    rebuilt = build_model(graph, weights)
    assert {layer.name: layer.output.shape[1:] for layer in rebuilt.layers} == graph.shapes
    assert all(layer.trainable for layer in rebuilt.layers)
    assert not rebuilt.losses


@pytest.mark.parametrize("library", [keras, tf_keras])
@pytest.mark.parametrize("family", ["resnet50", "densenet"])
def test_preprocess_input_is_kept(library, family, tmp_path):
    pixels = library.Input((4, 4, 3))
    x = getattr(library.applications, family).preprocess_input(pixels) * 0.01
    model = library.Model(pixels, library.layers.Dense(3, activation="softmax")(library.layers.Flatten()(x)))
    graph, weights = load_classifier(saved(model, tmp_path, ".h5"))
    inputs = samples(4, 4, 3)
    np.testing.assert_allclose(probabilities(graph, weights, inputs), model(inputs), atol=1e-5)


def test_application_under_a_new_head(tmp_path):
    base = keras.applications.MobileNetV3Small((32, 32, 3), alpha=0.35, include_top=False, weights=None, pooling="avg")
    model = randomize(keras.Sequential([keras.Input((32, 32, 3)), base, layers.Dense(3, activation="softmax")]))
    graph, weights = load_classifier(saved(model, tmp_path))
    inputs = samples(32, 32, 3)
    assert "BatchNormalization" not in kinds(graph)
    np.testing.assert_allclose(probabilities(graph, weights, inputs), model(inputs), atol=1e-4)


def test_table_scaling_stays_float_and_both_libraries_build_the_graph(tmp_path):
    scans = -samples(9, high=100)
    scans[:, 0] = 100  # an AP that is never heard has no variance
    normalization = layers.Normalization()
    normalization.adapt(scans / 2)
    stack = [layers.Rescaling(0.5), normalization, layers.GaussianNoise(1), layers.Reshape((9, 1))]
    stack += [layers.Conv1D(4, 3, activation="relu6"), layers.MaxPooling1D(), layers.Activation("silu")]
    model = keras.Sequential([keras.Input((9,), batch_size=6), *stack, layers.Flatten(), layers.Dense(3)])
    graph, weights = load_classifier(saved(model, tmp_path))
    assert graph.prepared_at == normalization.name
    for library in (keras, tf_keras):
        np.testing.assert_allclose(build_model(graph, weights, library=library)(scans), model(scans), atol=1e-5)


def test_mixed_precision_becomes_float32(tmp_path):
    model = table_model(layers.Dense(3, dtype="mixed_float16"), layers.Softmax())
    graph, weights = load_classifier(saved(model, tmp_path))
    assert kinds(graph) == ["Dense"]
    assert build_model(graph, weights).output.dtype == "float32"


@pytest.mark.parametrize("ending", ["sigmoid", "scaled sigmoid", "logit"])
def test_one_unit_becomes_two_logits(ending, tmp_path):
    model = {
        "sigmoid": lambda: table_model(layers.Dense(1, activation="sigmoid", bias_initializer="ones")),
        "scaled sigmoid": lambda: table_model(layers.Dense(1), layers.Rescaling(2), layers.Activation("sigmoid")),
        "logit": lambda: table_model(layers.Dense(1), loss=keras.losses.BinaryCrossentropy(from_logits=True)),
    }[ending]()
    inputs = samples(4, high=1)
    expected = keras.ops.sigmoid(model(inputs)) if ending == "logit" else model(inputs)
    found = probabilities(*load_classifier(saved(model, tmp_path)), inputs)
    np.testing.assert_allclose(found, np.hstack([1 - expected, expected]), atol=1e-6)


class Doubling(layers.Layer):
    def call(self, x):
        return 2 * x


def two_ended(inputs, outputs):
    starts = [keras.Input((4,)) for _ in range(inputs)]
    return keras.Model(starts, [layers.Dense(2)(sum(starts)) for _ in range(outputs)])


def applying(function):
    start = keras.Input((4,))
    return keras.Model(start, layers.Dense(2)(function(start)))


def image_model(shape, **options):
    return keras.Sequential([keras.Input(shape), layers.Conv2D(2, 1, **options), layers.GlobalMaxPooling2D()])


REFUSALS = {
    r"'memory' \(LSTM\) is not supported": lambda: table_model(layers.Reshape((2, 2)), layers.LSTM(2, name="memory")),
    r"\(Doubling\) is a custom object": lambda: table_model(Doubling(), layers.Dense(2)),
    "activation 'exponential'": lambda: table_model(layers.Dense(2, activation="exponential")),
    r"\(Cumsum\) is not supported": lambda: applying(lambda x: keras.ops.cumsum(x, axis=1)),
    r"\(Divide\) is not supported in this form": lambda: applying(lambda x: 1 / x),
    "training=True": lambda: applying(lambda x: layers.BatchNormalization()(x, training=True)),
    "2 inputs": lambda: two_ended(2, 1),
    "2 outputs": lambda: two_ended(1, 2),
    "channels_first": lambda: image_model((3, 4, 4), data_format="channels_first"),
    r"input size is unknown: \(None, None, 3\)": lambda: image_model((None, None, 3)),
    "feature extractor": lambda: image_model((4, 4, 3), activation="relu"),
    r"shape \(2, 2\)": lambda: table_model(layers.Dense(4), layers.Reshape((2, 2))),
    "one number, as a regression": lambda: table_model(layers.Dense(1)),
    "regression loss": lambda: table_model(layers.Dense(2), loss="mse"),
    "3 sigmoid units": lambda: table_model(layers.Dense(3, activation="sigmoid")),
    "binary loss on 3 units": lambda: table_model(layers.Dense(3), loss="binary_crossentropy"),
    "NaN": lambda: table_model(layers.Dense(2, bias_initializer=keras.initializers.Constant(np.nan))),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal_names_the_cause(message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_classifier(saved(REFUSALS[message](), tmp_path))


@pytest.mark.parametrize(("library", "suffix"), FORMATS)
def test_lambda_never_runs(library, suffix, tmp_path, capsys):
    stack = [library.layers.Lambda(lambda x: print("it ran") or x, name="code"), library.layers.Dense(2)]
    path = saved(library.Sequential([library.Input((4,)), *stack]), tmp_path, suffix)
    capsys.readouterr()
    with pytest.raises(InputError, match=r"'code' \(Lambda\) holds Python code"):
        load_classifier(path)
    assert "it ran" not in capsys.readouterr().out


def test_object_among_the_arguments_is_refused(tmp_path):
    def with_object(text):
        config = json.loads(text)
        config["config"]["layers"][1]["config"]["units"] = {"class_name": "function", "config": "width"}
        return json.dumps(config)

    path = saved(table_model(layers.Dense(2)), tmp_path)
    rewrite(path, "config.json", with_object)
    with pytest.raises(InputError, match="holds the custom object 'function'"):
        load_classifier(path)


@pytest.mark.parametrize("storage", ["link", "raw"])
def test_data_outside_the_file_is_refused(storage, tmp_path):
    path = saved(table_model(layers.Dense(2)), tmp_path, ".h5")
    with h5py.File(path, "a") as file:
        if storage == "link":
            file["model_weights/extra"] = h5py.ExternalLink(tmp_path / "other.h5", "/")
        else:
            file.create_dataset("model_weights/extra", (2,), "f4", external=str(tmp_path / "other.bin"))
    with pytest.raises(InputError, match="'model_weights/extra' links to data elsewhere"):
        load_classifier(path)


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_truncated_file(suffix, tmp_path):
    path = saved(table_model(layers.Dense(2)), tmp_path, suffix)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged"):
        load_classifier(path)


@pytest.mark.parametrize("member", ["config.json", "model.weights.h5"])
def test_damaged_member(member, tmp_path):
    path = saved(table_model(layers.Dense(2)), tmp_path)
    rewrite(path, member, lambda content: content[:100])
    with pytest.raises(InputError, match="damaged"):
        load_classifier(path)


def test_paths_that_hold_no_model(tmp_path):
    table_model(layers.Dense(2)).save_weights(tmp_path / "only.weights.h5")
    (tmp_path / "text.keras").write_text("not a model")
    messages = {
        "only.weights.h5": "only weights",
        "absent.keras": "no such file",
        ".": "folder",
        "text.keras": "neither",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            load_classifier(tmp_path / name)


def test_hdf5_under_the_newer_suffix(tmp_path):
    model = tf_keras.Sequential([tf_keras.layers.Dense(2, input_shape=(4,))])
    _, weights = load_classifier(saved(model, tmp_path, ".h5").rename(tmp_path / "old.keras"))
    np.testing.assert_array_equal(weights[model.layers[0].name][0], model.get_weights()[0])
