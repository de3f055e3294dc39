"""Reads a user's Keras classifier as a graph, without running any code from its file."""
