"""From Keras to LiteRT stages."""
