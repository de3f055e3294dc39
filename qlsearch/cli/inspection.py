"""Printing what `inspect` found."""

from typing import Any

from qlsearch.cli.output import plain, print_table
from qlsearch.space.budget import show


def print_inspection(found: dict[str, Any]) -> None:
    if found["kind"] == "data":
        print(*map(plain, found["notes"]), sep="\n")
        return
    whole, shape = found["whole"], "x".join(map(str, found["input_shape"]))
    rows = (
        [
            number,
            cut["layer"],
            "x".join(map(str, cut["shape"])),
            show("flops", cut["flops"]),
            f"{cut['flops'] / whole['flops']:.0%}",
            f"{cut['parameters']:,}",
            show("time", cut["latency_ms"]),
        ]
        for number, cut in [*enumerate(found["cuts"], 1), ("end", whole)]
    )
    print_table(["cut", "after layer", "shape", "work", "share", "parameters", "latency"], rows, left=(1, 2))
    print(plain(f"\nFrom the input ({shape}) to each cut, in float32 on {found['device']}."))
