"""Train the Keras models that stand for a user's own in the image benchmarks.

python -m benchmarks.references fashion fashion-mnist OUT.keras
"""

import argparse
import tempfile
from pathlib import Path

import keras
import tensorflow as tf
from keras import layers

from qlsearch.data.images.options import ImageOptions
from qlsearch.data.images.read import read_images
from qlsearch.data.targets import indices_of

BATCH = 128


def _convolve(x: keras.KerasTensor, filters: int, strides: int = 1) -> keras.KerasTensor:
    x = layers.Conv2D(filters, 3, strides, padding="same", use_bias=False)(x)
    return layers.BatchNormalization(momentum=0.9)(x)


def fashion_cnn() -> keras.Model:
    pixels = keras.Input((28, 28, 1))
    x = layers.Rescaling(1 / 255)(pixels)
    x = layers.MaxPooling2D()(layers.ReLU()(_convolve(x, 32)))
    x = layers.ReLU()(_convolve(x, 64))
    x = layers.MaxPooling2D()(layers.ReLU()(_convolve(x, 64)))
    x = layers.Dense(256, activation="relu")(layers.Dropout(0.2)(layers.Flatten()(x)))
    return keras.Model(pixels, layers.Dense(10, activation="softmax")(layers.Dropout(0.3)(x)))


def resnet8() -> keras.Model:
    pixels = keras.Input((32, 32, 3))
    x = layers.ReLU()(_convolve(layers.Rescaling(1 / 255)(pixels), 16))
    for filters, strides in ((16, 1), (32, 2), (64, 2)):
        residual = _convolve(layers.ReLU()(_convolve(x, filters, strides)), filters)
        shortcut = x if strides == 1 else layers.Conv2D(filters, 1, strides)(x)
        x = layers.ReLU()(layers.Add()([residual, shortcut]))
    x = layers.GlobalAveragePooling2D()(x)
    return keras.Model(pixels, layers.Dense(10, activation="softmax")(x))


def mobilenet() -> keras.Model:
    """Untrained, since ImageNet's weights would need a download."""
    base = keras.applications.MobileNetV2((64, 64, 3), alpha=0.35, include_top=False, weights=None)
    for layer in base.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.9  # the default never settles in a short training
    head = [layers.GlobalAveragePooling2D(), layers.Dropout(0.2), layers.Dense(10, activation="softmax")]
    return keras.Sequential([keras.Input((64, 64, 3)), layers.Rescaling(1 / 127.5, -1), base, *head])


# name: (architecture, epochs, largest shift in pixels)
REFERENCES = {"fashion": (fashion_cnn, 10, 0), "resnet8": (resnet8, 40, 3), "mobilenet": (mobilenet, 2, 0)}


def train(name: str, data: str, out: Path) -> None:
    architecture, epochs, shift = REFERENCES[name]
    keras.utils.set_random_seed(0)
    model = architecture()
    shape = model.input_shape[1:]
    samples = read_images([data], ImageOptions(shape=shape), Path(tempfile.gettempdir()))
    images, labels = samples.inputs, indices_of(samples.labels, samples.class_names)

    def augment(image: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        image = tf.pad(image, [[shift, shift], [shift, shift], [0, 0]], "REFLECT")
        image = tf.image.random_flip_left_right(tf.image.random_crop(image, shape))
        return tf.cast(image, tf.float32), label

    batches = tf.data.Dataset.from_tensor_slices((images, labels)).shuffle(len(images)).map(augment)
    steps = epochs * (len(images) // BATCH)
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps - 100, warmup_target=4e-3, warmup_steps=100)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05)
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], jit_compile=False)
    model.fit(batches.batch(BATCH, drop_remainder=True).prefetch(2), epochs=epochs, verbose=2)
    model.save(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=REFERENCES)
    parser.add_argument("data")
    parser.add_argument("out", type=Path)
    train(**vars(parser.parse_args()))
