"""What the axes of an array mean, and how it reaches the wanted shape."""

from dataclasses import dataclass
from math import prod

import numpy as np

from qlsearch.data.images.options import Resize, Shape, completed
from qlsearch.errors import InputError
from qlsearch.runtime.resize import resized

MAX_SENSOR_CHANNELS = 16
MAX_COLOUR_CHANNELS = 4


@dataclass(frozen=True)
class Layout:
    shape: Shape  # of one input, afterwards
    channels_first: bool = False
    image: Shape | None = None  # the (height, width, channels) to resize from, if reshaping is not enough
    note: str | None = None

    def apply(self, inputs: np.ndarray, rule: Resize) -> np.ndarray:
        if self.channels_first:
            inputs = np.moveaxis(inputs, 1, -1)
        if self.image:
            inputs = resized(inputs.reshape(-1, *self.image), self.shape[:2], rule)
            inputs = inputs.repeat(prod(self.shape[2:]) // self.image[2], axis=-1)
        return inputs.reshape(-1, *self.shape)


def layout_of(origin: str, own: Shape, wanted: Shape | None) -> Layout:
    if wanted is None:
        return _natural(origin, own)
    if _without_unit_axes(own) == _without_unit_axes(wanted):
        return Layout(wanted)
    if prod(own) == prod(wanted) and 1 in (len(_without_unit_axes(own)), len(_without_unit_axes(wanted))):
        return Layout(wanted, note=f"Reshaped {own} to {wanted}, the last axis varying fastest.")
    if _is_window(wanted) and own == wanted[::-1]:
        return _channels_moved_last(own)
    natural = _natural(origin, own)
    wanted = completed(wanted, natural.shape)
    if natural.shape == wanted:
        return natural
    image = (*wanted, 1) if len(wanted) == 2 and not _is_window(wanted) else wanted
    if len(natural.shape) == len(image) == 3 and min(image) > 0:
        channels = (natural.shape[2], image[2])
        if channels[0] == channels[1] or channels == (1, 3):
            return Layout(wanted, natural.channels_first, natural.shape, f"Resized {own} images to {wanted}.")
    raise InputError(
        f"The inputs in {origin} have shape {own}, but {wanted} is expected. Only images are resized, and only grey "
        "ones gain channels. Check that this is the model's data, and save it in the model's shape."
    )


def _natural(origin: str, own: Shape) -> Layout:
    if len(own) > 3:
        raise InputError(
            f"The inputs in {origin} have shape {own}. Expected vectors, sensor windows (steps, channels) or images "
            "(height, width, channels). Drop or merge the other axes."
        )
    if _is_window(own):
        return Layout(own, note=f"Read {own} as sensor windows. If these are images, add a last axis of 1.")
    if len(own) == 2:
        return Layout((*own, 1), note=f"Read {own} as greyscale images.")
    if len(own) == 3 and own[0] <= MAX_COLOUR_CHANNELS < min(own[1:]):
        return _channels_moved_last(own)
    return Layout(own)


def _channels_moved_last(own: Shape) -> Layout:
    shape = (*own[1:], own[0])
    return Layout(shape, channels_first=True, note=f"Moved the channels of {own} last: the model takes {shape}.")


def _is_window(shape: Shape) -> bool:
    return len(shape) == 2 and shape[1] <= MAX_SENSOR_CHANNELS and shape[0] >= 2 * shape[1]


def _without_unit_axes(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)
