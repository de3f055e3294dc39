"""Networks as plain data, which can be planned, cut and counted without TensorFlow."""
