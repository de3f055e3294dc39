"""Time a LiteRT file somewhere."""
