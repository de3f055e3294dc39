"""What a user would do instead: TensorFlow's own conversion of the whole Keras model, in float32 and in full int8.

Run as a program, so that TensorFlow's threads are gone before anything is timed.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf


def convert(model_file: str, samples_file: str, folder: str) -> None:
    model, samples = keras.saving.load_model(model_file), np.load(samples_file).astype(np.float32)
    fixed = keras.Input(model.input_shape[1:], batch_size=1)
    for precision in ("float32", "int8"):
        converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(fixed, model(fixed)))
        if precision == "int8":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: ([row[None]] for row in samples)
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        Path(folder, f"{precision}.tflite").write_bytes(converter.convert())


if __name__ == "__main__":
    convert(*sys.argv[1:])
