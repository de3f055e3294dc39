"""Link stages into one LiteRT file, describe it and run it."""
