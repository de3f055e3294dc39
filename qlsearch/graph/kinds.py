"""Families of layers that graph surgery treats alike."""


def sliding(*stems: str) -> frozenset[str]:
    """The kinds for sensor windows and for images."""
    return frozenset(f"{stem}{axes}D" for stem in stems for axes in (1, 2))


DEPTHWISE = sliding("DepthwiseConv")
SEPARABLE = sliding("SeparableConv")
WITH_KERNEL = sliding("Conv") | DEPTHWISE | SEPARABLE | {"Dense"}
POOLING = sliding("MaxPooling", "AveragePooling", "GlobalMaxPooling", "GlobalAveragePooling")
PADDING = sliding("ZeroPadding")
DROPOUT = sliding("SpatialDropout") | {"Dropout"}
RESHAPING = frozenset({"Flatten", "Reshape"})
ACTIVATING = frozenset({"Activation", "ReLU", "PReLU", "ELU"})
MERGING = frozenset({"Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum"})
