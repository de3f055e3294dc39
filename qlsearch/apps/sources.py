"""Where the helpers' source files are."""

from pathlib import Path

WEB, ANDROID = Path(__file__).with_name("web"), Path(__file__).with_name("android")
