"""Compression that needs TensorFlow."""
