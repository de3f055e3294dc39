"""Options that several commands share. Each is named as the Python API's argument is."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option

Command = Callable[..., None]


def option(text: str, panel: str | None = None, metavar: str | None = None, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, metavar=metavar, show_default=False)


Study = Annotated[str | None, option("The study's name. When reading, the latest by default.", "Storage", "NAME")]
Trial = Annotated[int | None, option("The trial's number; by default the recommended one.", None, "N")]
Budget = Annotated[
    list[str] | None, option("Such as 30ms, 1e8flops, 500KB, 2mJ or 20MBram. Repeat it to combine.", None, "AMOUNT")
]
BudgetOn = Annotated[Literal["mean", "p95", "worst"] | None, option("What a time budget bounds; p95 by default.")]
Test = Annotated[list[str] | None, option("Data to report on, and never to choose on.", None, "PATH")]
Target = Annotated[
    Literal["position", "zone", "label"] | None,
    option("What to predict; zone is building and floor.", "Reading surveys"),
]
Seed = Annotated[int | None, option("For the split and the search; 0 by default.", "Search", "N")]
Json = Annotated[bool, option("Print JSON.", None, None, "--json")]

Storage = Annotated[
    str | None, option("A SQLite file or a postgresql:// URL; studies/qlsearch.db by default.", "Storage", "PATH|URL")
]

STORAGE = {
    "storage": Storage,
    "artifacts": Annotated[
        str | None,
        option("A folder or s3://BUCKET for models and data; by default beside the file.", "Storage", "PLACE"),
    ],
}
DEVICE = {
    "device": Annotated[
        str | None,
        option("host (the default), ssh://user@host, adb, adb:SERIAL, browser or file:PATH.", "Device", "DEVICE"),
    ],
    "threads": Annotated[int | None, option("LiteRT's threads there; 1 by default.", "Device", "N")],
    "accelerator": Annotated[str | None, option("cpu, or gpu on Android.", "Device", "NAME")],
}
_SURVEYS, _IMAGES, _MODEL = "Reading surveys", "Reading images", "Your model"
NEW_SURVEY = {
    "positions": Annotated[list[str] | None, option("Coordinates or other columns, row for row.", _SURVEYS, "FILE")],
    "column": Annotated[list[str] | None, option("A column's role, as in x=east or ignore=id.", _SURVEYS, "ROLE=NAME")],
    "missing": Annotated[float | None, option('The value that means "not heard".', _SURVEYS, "N")],
    "name_pattern": Annotated[
        str | None, option("Roles in file names, as in {phone}_{building}.", _SURVEYS, "PATTERN")
    ],
    "scale": Annotated[list[str] | None, option("Coordinate units per metre: N or BUILDING=N.", _SURVEYS, "N")],
    "units": Annotated[Literal["metres", "degrees"] | None, option("What the coordinates are.", _SURVEYS)],
}
READING = NEW_SURVEY | {
    "test_positions": Annotated[list[str] | None, option("As --positions, for --test.", _SURVEYS, "FILE")],
    "features": Annotated[str | None, option("The APs in the model's order, one a line.", _SURVEYS, "FILE")],
    "classes": Annotated[str | None, option("The class names in the model's order, one a line.", _MODEL, "FILE")],
    "image_size": Annotated[str | None, option("Such as 64x64 or 64x64x1. A model sets its own.", _IMAGES, "SIZE")],
    "resize": Annotated[Literal["stretch", "crop", "pad"] | None, option("How images get that size.", _IMAGES)],
    "channel_order": Annotated[Literal["rgb", "bgr"] | None, option("What the model wants.", _IMAGES)],
}
SCALING = {
    "input_scale": Annotated[str | None, option("It gets (raw x scale - mean) / deviation. As in 1/255.", _MODEL, "X")],
    "input_mean": Annotated[str | None, option("One number, or one a channel with commas.", _MODEL, "X")],
    "input_deviation": Annotated[str | None, option("One number, or one a channel with commas.", _MODEL, "X")],
    "input_missing": Annotated[
        float | None, option('The raw value that it knows as "not heard"; by default the file\'s.', _MODEL, "N")
    ],
}


def taking(*groups: dict[str, Any]) -> Callable[[Command], Command]:
    """Adds these options to a command that ends in `**shared`."""

    def add(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for group in groups
            for name, annotation in group.items()
        ]
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
        return command

    return add


def given(arguments: dict[str, Any], *without: str) -> dict[str, Any]:
    """Of a command's `locals()`, what the user set. The API holds the defaults."""
    merged = {name: value for name, value in arguments.items() if name != "shared"} | arguments.get("shared", {})
    return {name: value for name, value in merged.items() if value is not None and name not in without}
