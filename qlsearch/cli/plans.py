"""Printing a plan."""

import shlex
from typing import Any

from qlsearch.cli.output import plain, print_table
from qlsearch.space.budget import show


def print_plan(plan: dict[str, Any]) -> None:
    networks, estimate = plan["networks"], plan["estimate"]

    def cell(layer: dict[str, Any]) -> str:
        window = "x".join([str(layer["kernel"])] * (len(plan["input"]) - 1))
        return f"{'twice ' * (layer['sub_layers'] > 1)}{window}, {layer['filters']} maps{'*' * layer['narrowed']}"

    if estimate:
        print(
            plain(
                f"{show('time', estimate['budget_ms'])} is an estimated {show('flops', estimate['flops'])}, at the "
                f"{show('flops', estimate['flops_per_ms'])} a millisecond of float32 probes on {estimate['device']}."
            )
        )
    allowances = ", ".join(show("flops", layer["allowance"]) for layer in networks[0]["layers"])
    print(f"Of {show('flops', plan['budget_flops'])}, the three layers may take {allowances}.\n")
    rows = (
        [*map(cell, network["layers"]), show("flops", network["flops"]), f"{network['parameters']:,}"]
        for network in networks
    )
    print_table(["layer 1", "layer 2", "layer 3", "whole network", "parameters"], rows, left=range(3))
    if any(layer["narrowed"] for network in networks for layer in network["layers"]):
        print("\n* Fewer maps than the layer's share allows, to leave room for pooling and the output layer.")
    if missing := len(plan["kernel"]) ** len(plan["beta"]) - len(networks):
        print(f"\n{missing} other choice(s) of kernels leave a layer without a feature map.")
    if plan["space"]:
        print(plain(f"\nNext:\n  qlsearch optimize --data DATA --space {shlex.quote(plan['space'])}"))
