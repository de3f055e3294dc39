"""What the user, or their model, says about how to read."""

from collections import Counter
from typing import Literal, Self

from pydantic import model_validator

from qlsearch.values import Frozen

Shape = tuple[int, ...]
Resize = Literal["stretch", "crop", "pad"]
ChannelOrder = Literal["rgb", "bgr"]

FROM_DATA = -1  # in a shape of (height, width, channels): leave this axis as the data has it


class ImageOptions(Frozen):
    shape: Shape | None = None  # of one input, without the batch axis
    resize: Resize = "stretch"
    channel_order: ChannelOrder = "rgb"  # what the model wants; the user's arrays are taken to be in it already
    classes: tuple[str, ...] | None = None  # in the order of the model's outputs

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.shape is not None:
            sizes = [size for size in self.shape if size != FROM_DATA or len(self.shape) != 3]
            if not self.shape or any(size < 1 for size in sizes):
                raise ValueError(f"An input can't have shape {self.shape}. Give sizes of at least 1.")
        if repeated := [name for name, count in Counter(self.classes or ()).items() if count > 1]:
            raise ValueError(f"Class {repeated[0]!r} is listed twice. List each class once, in the model's order.")
        return self


def completed(wanted: Shape, own: Shape) -> Shape:
    """`wanted`, with its open axes taken from `own`."""
    if len(wanted) != len(own):
        return wanted
    return tuple(fallback if size == FROM_DATA else size for size, fallback in zip(wanted, own, strict=True))
