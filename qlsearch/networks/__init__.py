"""Build and train networks with Keras."""
