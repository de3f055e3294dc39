"""An Android phone, reached through adb and timed by LiteRT's benchmark_model."""
