import gzip
import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from qlsearch.data.images import named
from qlsearch.data.images.options import ImageOptions
from qlsearch.data.images.read import read_images
from qlsearch.errors import InputError


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Points the downloads at a loopback server. Call it with a name and bytes to serve them."""
    site = tmp_path / "site"
    site.mkdir()

    def publish(name, content):
        (site / name).write_bytes(content)
        monkeypatch.setitem(named.SHA256, name, hashlib.sha256(content).hexdigest())
        return site / name

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for constant in ("FASHION_MNIST_URL", "CIFAR10_URL"):
            monkeypatch.setattr(named, constant, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(named, "DEBIAN_FASHION_MNIST", tmp_path / "not-installed")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield publish
        server.shutdown()


def test_fashion_mnist_is_downloaded_once(publish, tmp_path):
    served = [
        publish("t10k-images-idx3-ubyte.gz", gzip.compress(bytes(16) + bytes([5] * 784 + [6] * 784))),
        publish("t10k-labels-idx1-ubyte.gz", gzip.compress(bytes(8) + bytes([9, 1]))),
    ]
    for _ in range(2):
        samples = read_images(["fashion-mnist"], ImageOptions(), tmp_path, part="test")
        assert samples.inputs[:, 27, 27, 0].tolist() == [5, 6]
        assert samples.labels.tolist() == ["Ankle boot", "Trouser"]
        for file in served:
            file.unlink(missing_ok=True)


def test_cifar10(publish, tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, label in [("data_batch_2", 3), ("test_batch", 9), ("data_batch_1", 0)]:
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = 3073
            archive.addfile(member, io.BytesIO(bytes([label] + [10] * 1024 + [20] * 1024 + [30] * 1024)))
    publish(named.CIFAR10_ARCHIVE, packed.getvalue())
    train = read_images(["cifar10"], ImageOptions(), tmp_path)
    test = read_images(["cifar10"], ImageOptions(channel_order="bgr"), tmp_path, part="test")
    assert (train.labels.tolist(), train.inputs[1, 31, 31].tolist()) == (["airplane", "cat"], [10, 20, 30])
    assert (test.labels.tolist(), test.inputs[0, 0, 0].tolist()) == (["truck"], [30, 20, 10])


def test_failed_downloads(publish, tmp_path):
    with pytest.raises(InputError, match=r"404.*put it in"):
        read_images(["cifar10"], ImageOptions(), tmp_path)
    publish(named.CIFAR10_ARCHIVE, b"whole").write_bytes(b"cut")
    with pytest.raises(InputError, match="SHA256"):
        read_images(["cifar10"], ImageOptions(), tmp_path)
    assert not list((tmp_path / "downloads").iterdir())


@pytest.mark.skipif(not named.DEBIAN_FASHION_MNIST.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_debians_fashion_mnist(tmp_path):
    samples = read_images(["fashion-mnist"], ImageOptions(), tmp_path, part="test")
    assert (samples.inputs.shape, samples.labels[0]) == ((10_000, 28, 28, 1), "Ankle boot")
    assert np.unique(samples.labels, return_counts=True)[1].tolist() == [1000] * 10
    assert not list(tmp_path.iterdir())
