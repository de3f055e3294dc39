"""Bilinear resizing, as in Keras's `image_dataset_from_directory`.

Pillow's resize smooths an image as it shrinks it and Keras's doesn't, so a model trained through Keras would see
other pixels than it was trained on.
"""

import numpy as np


def resized(images: np.ndarray, size: tuple[int, ...], rule: str) -> np.ndarray:
    """`images` is (rows, height, width, channels), uint8 or float32, and keeps its type."""
    height, width = images.shape[1:3]
    if (height, width) == size:
        return images
    if rule == "crop":
        kept_height = max(1, min(height, width * size[0] // size[1]))
        kept_width = max(1, min(width, height * size[1] // size[0]))
        top, left = (height - kept_height) // 2, (width - kept_width) // 2
        return _stretched(images[:, top : top + kept_height, left : left + kept_width], size)
    if rule == "pad":
        # In float32, so that sizes round down exactly where TensorFlow's do.
        own, wanted = np.array([height, width], np.float32), np.array(size, np.float32)
        exact = own / (own / wanted).max()
        inner = np.maximum(1, exact.astype(int))
        before = np.maximum(0, (wanted - exact) // 2).astype(int)
        margins = zip(before, size - inner - before, strict=True)
        return np.pad(_stretched(images, tuple(inner)), [(0, 0), *margins, (0, 0)])
    return _stretched(images, size)


def _stretched(images: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    result = images
    for axis, length in enumerate(size, start=1):
        last = images.shape[axis] - 1
        centres = ((np.arange(length) + 0.5) * (last + 1) / length - 0.5).clip(0, last)
        below = centres.astype(int)
        weight = (centres - below).astype(np.float32).reshape(-1, *[1] * (3 - axis))
        low = result.take(below, axis).astype(np.float32)
        result = low + (result.take(np.minimum(below + 1, last), axis) - low) * weight
    return result.round().astype(np.uint8) if images.dtype == np.uint8 else result
