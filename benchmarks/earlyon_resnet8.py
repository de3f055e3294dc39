"""What earlyon's exits gain on the benchmarks' ResNet-8, with the same weights. It needs an environment of its own:

python -m venv peer && peer/bin/pip install earlyon==0.3.0 h5py
peer/bin/python benchmarks/earlyon_resnet8.py benchmarks/work/resnet8.keras cifar10.npz
"""

import argparse
import time
import zipfile
from collections.abc import Callable, Iterator

import h5py
import numpy as np
import torch
from earlyon.core.thresholds import calibrate_thresholds
from earlyon.models import custom_ee
from earlyon.training import stage2_train_exits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

Arrays = list[torch.Tensor]


def stored_layers(path: str, kind: str) -> Iterator[Arrays]:
    with zipfile.ZipFile(path) as archive, h5py.File(archive.open("model.weights.h5")) as file:
        names = sorted((name for name in file["layers"] if name.startswith(kind)), key=lambda name: (len(name), name))
        yield from [[torch.tensor(array[()]) for array in file["layers"][name]["vars"].values()] for name in names]


def convolution(arrays: Arrays, stride: int) -> nn.Module:
    kernel, *bias = arrays
    size, _, channels, filters = kernel.shape
    layer = nn.Conv2d(channels, filters, size, stride, padding=size // 2 if stride == 1 else 0, bias=bool(bias))
    layer.load_state_dict(dict(zip(("weight", "bias"), (kernel.permute(3, 2, 0, 1), *bias), strict=False)))
    # With a stride, Keras pads only the far sides.
    return nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), layer) if stride > 1 and size > 1 else layer


class Block(nn.Module):
    def __init__(self, residual: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.residual, self.shortcut = residual, shortcut

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.residual(x) + self.shortcut(x))


def resnet8(path: str) -> nn.Module:
    kernels, normalizations = list(stored_layers(path, "conv2d")), stored_layers(path, "batch_normalization")
    wide, shortcuts = (iter([each for each in kernels if len(each[0]) == size]) for size in (3, 1))

    def normalized(stride: int = 1) -> nn.Module:
        arrays = next(normalizations)
        layer = nn.BatchNorm2d(len(arrays[0]), eps=1e-3)
        names = ("weight", "bias", "running_mean", "running_var")
        layer.load_state_dict(dict(zip(names, arrays, strict=True)), strict=False)
        return nn.Sequential(convolution(next(wide), stride), layer)

    layers = [nn.Sequential(normalized(), nn.ReLU())]
    for stride in (1, 2, 2):
        shortcut = nn.Identity() if stride == 1 else convolution(next(shortcuts), stride)
        layers.append(Block(nn.Sequential(normalized(stride), nn.ReLU(), normalized()), shortcut))
    ((kernel, bias),) = stored_layers(path, "dense")
    output = nn.Linear(*kernel.shape)
    output.load_state_dict({"weight": kernel.T, "bias": bias})
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), output).eval()


def one_pass(answer: Callable[[torch.Tensor], torch.Tensor], rows: TensorDataset) -> tuple[float, float]:
    """The error, and the microseconds for one image."""
    images, labels = rows.tensors
    with torch.inference_mode():
        start = time.perf_counter()
        found = [answer(image) for image in images.split(1)]
        seconds = time.perf_counter() - start
    return float((torch.cat(found).argmax(1) != labels).float().mean()), 1e6 * seconds / len(labels)


def main(model: str, data: str, max_drop: float, epochs: int) -> None:
    torch.manual_seed(0)
    arrays, backbone = np.load(data), resnet8(model)

    def part(name: str, rows: slice) -> TensorDataset:
        images = torch.tensor(arrays[f"x_{name}"][rows]).permute(0, 3, 1, 2).contiguous() / 255
        return TensorDataset(images, torch.tensor(arrays[f"y_{name}"][rows]).flatten().long())

    train, test = part("train", slice(None)), part("test", slice(1, None, 2))
    temperature, calibration = (DataLoader(part("test", slice(first, None, 4)), 128) for first in (0, 2))
    wrapped = custom_ee(resnet8(model), ["1", "2"], 10, input_shape=(1, 3, 32, 32))
    stage2_train_exits(wrapped, DataLoader(train, 128, shuffle=True), epochs=epochs, on_epoch_end=lambda _: None)
    calibrate_thresholds(wrapped.eval(), calibration, max_drop, fit_temperature=True, temperature_loader=temperature)

    torch.set_num_threads(1)
    answers = (backbone, lambda image: wrapped(image, mode="inference").prediction)
    (errors, _), *rounds = (np.array([one_pass(answer, test) for answer in answers]).T for _ in range(4))
    gains = [plain / with_exits for _, (plain, with_exits) in rounds]
    print(f"Error {errors[0]:.2%} without exits, {errors[1]:.2%} with them.")
    print(f"Speed-up {np.median(gains):.2f}x ({min(gains):.2f} to {max(gains):.2f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--max-drop", type=float, default=0.01)
    parser.add_argument("--epochs", type=int, default=20, help="of the exits; earlyon's default")
    main(**vars(parser.parse_args()))
