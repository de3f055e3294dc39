"""Readers of images and arrays. `read` is the way in."""
