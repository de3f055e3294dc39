"""Checks a saved architecture against the allowlist, and rewrites it so that it can name nothing else.

Keras imports and calls whatever a config names, so it only ever sees what `screened` returns.
"""

from typing import Any

from qlsearch.errors import InputError
from qlsearch.networks.keras_file import supported

_TRAINING_ONLY = ("_initializer", "_regularizer", "_constraint", "lora_rank", "lora_alpha")
_PLAIN_DATA = {"__keras_tensor__", "__tensor__", "__numpy__", "__tuple__", "__slice__", "__ellipsis__"}
_STOCK_PACKAGES = {"keras", "tf_keras", "tensorflow", "builtins"}
_STOCK_LAYERS = {"InputLayer", *supported.LAYERS, *supported.IDLE_AT_INFERENCE}


def screened(saved: dict[str, Any], *, is_keras_2: bool) -> dict[str, Any]:
    """`saved` is a model, a layer or an operation. What comes back takes any batch size, in float32."""
    kind, config = saved["class_name"], saved["config"]
    label = f"layer {config.get('name')!r} ({kind})"
    if not _is_stock(saved) or saved.get("registered_name") not in (None, kind):
        raise InputError(f"{label} is a custom object, whose code is not in the file. Rebuild it from stock layers.")
    module = _module(kind, config, label, is_keras_2)
    entry = {
        "class_name": kind,
        "config": {
            key: _screened_setting(key, value, label, is_keras_2)
            for key, value in config.items()
            if not key.endswith(_TRAINING_ONLY)
        },
    }
    wiring: dict[str, Any] = {
        key: _plain(saved[key], label) for key in ("name", "inbound_nodes", "shared_object_id") if key in saved
    }
    if is_keras_2:
        return entry | wiring  # without a module, it looks among its own layers
    if kind == "Sequential" and (shape := entry["config"]["layers"][0]["config"].get("batch_shape")):
        wiring["build_config"] = {"input_shape": shape}
    return entry | wiring | {"module": module, "registered_name": kind}


def _is_stock(saved: dict[str, Any]) -> bool:
    return str(saved.get("module", "keras")).partition(".")[0] in _STOCK_PACKAGES


def _module(kind: str, config: dict[str, Any], label: str, is_keras_2: bool) -> str:
    """Where Keras 3 keeps a supported class. Its `.h5` files don't say, and it has both a layer and an op `Add`."""
    if kind in supported.MODELS:
        return "keras" if kind == "Sequential" else "keras.src.models.functional"
    if kind == "Lambda":
        raise InputError(
            f"{label} holds Python code, which qlsearch never runs. "
            "Replace it with stock layers, such as Rescaling, or with plain arithmetic on the tensor."
        )
    if is_keras_2 and kind in supported.KERAS_2_OPERATION_LAYERS:
        if config["function"] in supported.KERAS_2_OPERATIONS:
            return "keras.layers"
        label = f"operation tf.{config['function']}"
    elif not is_keras_2 and kind in supported.KERAS_3_OPERATIONS and "trainable" not in config:
        return f"keras.src.{supported.KERAS_3_OPERATIONS[kind][0]}"
    elif kind in _STOCK_LAYERS:
        return "keras.layers"
    raise InputError(f"{label} is not supported. Rebuild it from these layers: {', '.join(sorted(supported.LAYERS))}.")


def _screened_setting(key: str, value: Any, label: str, is_keras_2: bool) -> Any:
    if key == "layers":
        return [screened(layer, is_keras_2=is_keras_2) for layer in value]
    if key == "activation":
        return _screened_activation(value, label, is_keras_2)
    if key == "dtype":
        if "_from_" in str(value) or "Quantized" in str(value):
            raise InputError(f"{label} is already quantized. Pass the float model: the search quantizes it.")
        return "float32"
    if key in ("batch_shape", "batch_input_shape", "build_input_shape") and value:
        return [None, *_plain(value, label)[1:]]
    if key in supported.SETTINGS and value not in supported.SETTINGS[key]:
        expected = supported.SETTINGS[key][0]
        raise InputError(f"{label} has {key}={value!r}, which is not supported. Rebuild it with {key}={expected!r}.")
    return _plain(value, label)


def _screened_activation(activation: Any, label: str, is_keras_2: bool) -> Any:
    is_stock = True
    if isinstance(activation, dict):
        if activation["class_name"] != "function":
            return screened(activation, is_keras_2=is_keras_2)
        is_stock, activation = _is_stock(activation), activation["config"]
    name = str(activation).removesuffix("_v2")  # as in `tf.nn.softmax`
    if not is_stock or name not in supported.ACTIVATIONS:
        raise InputError(
            f"{label} has the custom or unsupported activation {name!r}. "
            f"Use one of Keras's: {', '.join(sorted(supported.ACTIVATIONS))}."
        )
    return name


def _plain(value: Any, label: str) -> Any:
    if isinstance(value, list):
        return [_plain(item, label) for item in value]
    if not isinstance(value, dict):
        return value
    if "class_name" in value and value["class_name"] not in _PLAIN_DATA:
        raise InputError(f"{label} holds the custom object {value['class_name']!r}. Rebuild it with plain arguments.")
    return {key: _plain(item, label) for key, item in value.items()}
