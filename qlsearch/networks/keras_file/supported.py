"""What a model may hold: the layers, operations and activations that convert to builtin LiteRT operators."""

from qlsearch.graph.kinds import DEPTHWISE, MERGING, PADDING, SEPARABLE, sliding

MODELS = frozenset({"Functional", "Model", "Sequential"})

_WINDOW = ("kernel_size", "strides", "padding", "dilation_rate", "use_bias", "activation")
_STATISTICS = ("axis", "epsilon", "center", "scale")

# Each layer, with the arguments that say what it computes. The others only matter to its first training.
LAYERS: dict[str, tuple[str, ...]] = {
    "Dense": ("units", "use_bias", "activation"),
    **dict.fromkeys(sliding("Conv"), ("filters", "groups", *_WINDOW)),
    **dict.fromkeys(DEPTHWISE, ("depth_multiplier", *_WINDOW)),
    **dict.fromkeys(SEPARABLE, ("filters", "depth_multiplier", *_WINDOW)),
    "BatchNormalization": (*_STATISTICS, "momentum"),
    "LayerNormalization": _STATISTICS,
    "UnitNormalization": ("axis",),
    "Activation": ("activation",),
    "ReLU": ("max_value", "negative_slope", "threshold"),
    "LeakyReLU": ("negative_slope", "alpha"),
    "PReLU": ("shared_axes",),
    "ELU": ("alpha",),
    "Softmax": ("axis",),
    **dict.fromkeys(sliding("MaxPooling", "AveragePooling"), ("pool_size", "strides", "padding")),
    **dict.fromkeys(sliding("GlobalMaxPooling", "GlobalAveragePooling"), ("keepdims",)),
    **dict.fromkeys(PADDING, ("padding",)),
    **dict.fromkeys(sliding("Cropping"), ("cropping",)),
    "UpSampling2D": ("size", "interpolation"),
    "Flatten": (),
    "Reshape": ("target_shape",),
    "Permute": ("dims",),
    "Dropout": ("rate", "noise_shape"),
    **dict.fromkeys(sliding("SpatialDropout"), ("rate",)),
    **dict.fromkeys(MERGING, ()),
    "Concatenate": ("axis",),
    "Rescaling": ("scale", "offset"),
    "Normalization": ("axis", "invert"),
    "Resizing": ("height", "width", "interpolation", "crop_to_aspect_ratio"),
    "CenterCrop": ("height", "width"),
    "RandomCrop": ("height", "width"),
}

# Settings with the only values that are supported.
SETTINGS: dict[str, tuple[object, ...]] = {
    "data_format": ("channels_last", None),
    "interpolation": ("bilinear", "nearest"),
    "antialias": (False,),
    "pad_to_aspect_ratio": (False,),
    "rms_scaling": (False,),
    "quantization_config": (None,),
}

_AUGMENTATIONS = (
    "Brightness ColorDegeneration ColorJitter Contrast ElasticTransform Erasing Flip GaussianBlur Grayscale Hue Invert "
    "Perspective Posterization Rotation Saturation Sharpness Shear Translation Zoom"
)
IDLE_AT_INFERENCE = frozenset(
    {"ActivityRegularization", "AlphaDropout", "GaussianDropout", "GaussianNoise", "Identity"}
    | {"AugMix", "CutMix", "MixUp", "RandAugment"}
    | {f"Random{name}" for name in _AUGMENTATIONS.split()}
)

ACTIVATIONS = frozenset(
    {"linear", "relu", "relu6", "leaky_relu", "elu", "selu", "gelu", "silu", "swish", "mish", "tanh", "softplus"}
    | {"softsign", "sigmoid", "hard_sigmoid", "hard_silu", "hard_swish", "softmax", "log_softmax"}
)

# What Keras records when a function or an operator is applied to a tensor, and what each one means.
# Keras 3 names a class in one of its modules.
KERAS_3_OPERATIONS = {
    **{name: ("ops.numpy", name) for name in ("Add", "Subtract", "Multiply", "Divide")},
    **{name: ("ops.numpy", name) for name in ("Concatenate", "Stack", "GetItem", "Mean")},
    "TrueDivide": ("ops.numpy", "Divide"),
    "Cast": ("ops.core", "linear"),
    "Relu": ("ops.nn", "relu"),
    "Relu6": ("ops.nn", "relu6"),
    "Silu": ("ops.nn", "silu"),
    "HardSilu": ("ops.nn", "hard_silu"),
    "Sigmoid": ("ops.nn", "sigmoid"),
    "Softmax": ("ops.nn", "Softmax"),
    "ReLU": ("activations.activations", "ReLU"),
}
# Keras 2 names a TensorFlow function in one of these layers.
KERAS_2_OPERATION_LAYERS = frozenset({"TFOpLambda", "SlicingOpLambda"})
KERAS_2_OPERATIONS = {
    **dict.fromkeys(("__operators__.add", "math.add", "nn.bias_add"), "Add"),
    "math.subtract": "Subtract",
    "math.multiply": "Multiply",
    **dict.fromkeys(("math.truediv", "math.divide"), "Divide"),
    "concat": "Concatenate",
    "__operators__.getitem": "GetItem",
    "math.reduce_mean": "Mean",
    "cast": "linear",
    "nn.relu": "relu",
    "nn.relu6": "relu6",
    "nn.silu": "silu",
    "math.sigmoid": "sigmoid",
    "nn.softmax": "Softmax",
}
