"""Public data sets that are read by name."""

import gzip
import tarfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pooch

from qlsearch.data.images.options import ChannelOrder
from qlsearch.data.images.rows import Part, Rows
from qlsearch.errors import InputError

DEBIAN_FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
FASHION_MNIST_URL = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
CIFAR10_URL = "https://www.cs.toronto.edu/~kriz/"
CIFAR10_ARCHIVE = "cifar-10-binary.tar.gz"  # the Python version is made of pickles
SHA256 = {
    "train-images-idx3-ubyte.gz": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "train-labels-idx1-ubyte.gz": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
    "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    CIFAR10_ARCHIVE: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
}
GARMENTS = ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot")
CIFAR10_CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


def _fashion_mnist(part: Part, _: ChannelOrder, cache: Path) -> Rows:
    def values(name: str, header_bytes: int) -> np.ndarray:
        installed = DEBIAN_FASHION_MNIST / name  # recompressed by Debian, so the checksums don't apply
        path = installed if installed.exists() else _downloaded(FASHION_MNIST_URL, name, cache)
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)

    prefix = "train" if part == "train" else "t10k"
    images = values(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)
    return Rows("fashion-mnist", images, values(f"{prefix}-labels-idx1-ubyte.gz", 8), GARMENTS)


def _cifar10(part: Part, channel_order: ChannelOrder, cache: Path) -> Rows:
    prefix = "data_batch" if part == "train" else "test_batch"
    with tarfile.open(_downloaded(CIFAR10_URL, CIFAR10_ARCHIVE, cache)) as archive:
        batches = {
            member.name: file.read()
            for member in archive
            if Path(member.name).name.startswith(prefix) and (file := archive.extractfile(member))
        }
    # A record is a label, then the red, green and blue planes.
    records = np.frombuffer(b"".join(batches[name] for name in sorted(batches)), np.uint8).reshape(-1, 1 + 3 * 32 * 32)
    images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    ordered = images[..., ::-1] if channel_order == "bgr" else images
    return Rows("cifar10", np.ascontiguousarray(ordered), records[:, 0], CIFAR10_CLASSES)


def _downloaded(base_url: str, name: str, cache: Path) -> Path:
    folder = cache / "downloads"
    try:
        return Path(pooch.retrieve(base_url + name, f"sha256:{SHA256[name]}", fname=name, path=folder))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't download {base_url}{name} ({error}). Try again, or fetch it elsewhere and put it in {folder}."
        ) from error


DATA_SETS: dict[str, Callable[[Part, ChannelOrder, Path], Rows]] = {
    "fashion-mnist": _fashion_mnist,
    "cifar10": _cifar10,
}
