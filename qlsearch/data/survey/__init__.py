"""Reads Wi-Fi surveys in the forms that people have them."""
