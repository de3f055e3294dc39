"""Image files to one cached array of 8-bit pixels."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import prod
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from qlsearch.data.images import limits, store
from qlsearch.data.images.options import FROM_DATA, ImageOptions, Shape, completed
from qlsearch.errors import InputError
from qlsearch.runtime.resize import resized

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
# Pillow goes by content, and would hand PostScript under any suffix to an interpreter.
FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
MODE_BY_CHANNELS = {1: "L", 3: "RGB", 4: "RGBA"}
QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap height and width
DEFAULT_LONG_SIDE = 96
HEADERS_TO_SAMPLE = 500
MAX_THREADS = 8  # each holds a photo at full size


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def decoded_shape(files: list[Path], wanted: Shape | None) -> tuple[Shape, list[str]]:
    """The (height, width, channels) to decode to, with notes."""
    if wanted is not None and len(wanted) == 2:
        return (*wanted, 1), []
    if wanted is None or FROM_DATA in wanted:
        height, width, channels = _commonest_shape(files)
        scale = min(1, DEFAULT_LONG_SIDE / max(height, width))
        own = (max(1, round(height * scale)), max(1, round(width * scale)), channels)
        shape = completed(wanted or own, own)
        note = f"Most images are {height}x{width}; reading them at {shape[0]}x{shape[1]}. Set that with --image-size."
        return shape, [note] if scale < 1 and shape == own else []
    if len(wanted) == 3 and wanted[2] in MODE_BY_CHANNELS:
        return wanted, []
    if len(wanted) == 1:
        size = _commonest_shape(files)[:2]
        if wanted[0] / prod(size) in MODE_BY_CHANNELS:
            return (*size, wanted[0] // prod(size)), []
    raise InputError(
        f"Image files can't become inputs of shape {wanted}. Expected (height, width, channels) with 1, 3 or 4 "
        "channels. Prepare the inputs as the model takes them, and save them in an .npz file."
    )


def decoded(files: list[Path], shape: Shape, options: ImageOptions, cache: Path) -> np.ndarray:
    limits.check_size("the images", (len(files), *shape), 1)

    def fitted(file: Path) -> np.ndarray:
        image = resized(_pixels(file, shape[2])[np.newaxis], shape[:2], options.resize)
        return image[..., [2, 1, 0, 3][: shape[2]]] if options.channel_order == "bgr" and shape[2] > 1 else image

    def images() -> Iterator[np.ndarray]:
        with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
            for rows in store.row_slices(len(files), shape):
                yield from pool.map(fitted, files[rows])

    key = ([store.fingerprint(file) for file in files], shape, options.resize, options.channel_order)
    return store.stored(store.cache_path(cache, *key), (len(files), *shape), np.uint8, images())


def _commonest_shape(files: list[Path]) -> Shape:
    sizes: Counter[Shape] = Counter()
    channels = 1
    for file in files[:: max(1, len(files) // HEADERS_TO_SAMPLE)]:
        with _opened(file) as image:
            turned = image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
            sizes[image.size if turned else image.size[::-1]] += 1
            if Image.getmodebase(image.mode) != "L":
                channels = 3
    return (*sizes.most_common(1)[0][0], channels)


def _pixels(file: Path, channels: int) -> np.ndarray:
    with _opened(file) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            image = _eight_bit(image)
        elif image.mode == "P":
            image = image.convert("RGBA")  # Pillow warns when a palette's transparency is dropped in one step
        return np.atleast_3d(np.asarray(image.convert(MODE_BY_CHANNELS[channels])))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Keeps the high byte, as Keras does. Pillow's own conversion would clip nearly everything to white."""
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() >= 2**16:
        raise ValueError("its pixels are not 8-bit or 16-bit; such data belongs in an .npz file")
    return Image.fromarray((values >> 8).astype(np.uint8))


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(file, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"{str(file)!r} has too many pixels. Scale it down. {error}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"Can't read the image {str(file)!r} ({error}). Replace it or remove it.") from error
