"""Plans, and the family that the search draws from them."""

import json
import math
import random
from itertools import product
from typing import get_args

import pytest

import qlsearch
from qlsearch.cost.flops import flops
from qlsearch.graph.sketch import ShapeError
from qlsearch.space.families.cdeeparch import CDeepArch, Separation
from qlsearch.space.files import load_space
from tests.cost.shapes import image_data, survey_data
from tests.searches import cli

SEPARATIONS = get_args(get_args(Separation)[0])


def first_choices(family):
    return {name: choices[0] for name, choices in family}


def whole(family, data, outputs, **chosen):
    sketch = family.draw(data, most_outputs=outputs, **first_choices(family) | chosen)
    sketch.dense(outputs)
    return sketch.graph()


def random_request(draw):
    weights = [draw.uniform(0.05, 1) for _ in range(3)]
    return {
        "budget": round(10 ** draw.uniform(5, 9.5)),
        "input": draw.choice([(32, 32, 3), (28, 28, 1), (7, 45, 2), (96, 96, 3), (128, 6), (3, 3, 1)]),
        "classes": draw.choice([2, 10, 342, 5000]),
        "alpha": draw.choice([0.5, 0.8, 1.0]),
        "beta": [weight / sum(weights) for weight in weights],
        "late_pooling": draw.random() < 0.5,
    }


def test_the_maps_are_those_of_the_equations():
    (network,) = qlsearch.plan("1e8flops", "32x32x3", 10, kernel=5)["networks"]
    first = 8_000_000 // (32 * 32 * (25 * 3 + 1))
    second = 48_000_000 // (32 * 32 * (25 * first + 1))
    third = 24_000_000 // (16 * 16 * (25 * second + 1))
    assert [layer["filters"] for layer in network["layers"]] == [first, second, third]


@pytest.mark.parametrize("separation", SEPARATIONS)
def test_no_planned_network_exceeds_its_budget(separation):
    draw, planned, narrowed = random.Random(separation), 0, 0
    for _ in range(25):
        request = random_request(draw)
        budget, kernels = request.pop("budget"), draw.sample(range(1, 8), 2)
        try:
            networks = qlsearch.plan(f"{budget}flops", **request, kernel=kernels, separation=separation)["networks"]
        except qlsearch.NothingFitsError:
            continue
        for network in networks:
            (*sides, channels), total = request["input"], 0
            for number, (layer, beta) in enumerate(zip(network["layers"], request["beta"], strict=True), 1):
                assert layer["sub_layers"] == 1 + (str(number) in separation)
                per_map = math.prod(sides) * (layer["kernel"] ** len(sides) * channels + 1)
                cost, channels = per_map * layer["filters"], layer["filters"]
                allowance = budget * request["alpha"] * beta
                if layer["sub_layers"] == 2:
                    cost += math.prod(sides) * channels * (layer["kernel"] ** len(sides) * channels + 1)
                elif not layer["narrowed"] and channels < 65_536:
                    assert cost + per_map > allowance, "another map would fit"
                assert layer["flops"] == cost <= allowance
                total += cost
                if number > 1 or not request["late_pooling"]:
                    sides = [max(1, side // 2) for side in sides]
            assert total + (math.prod(sides) * channels + 1) * request["classes"] < network["flops"] <= budget
            planned += 1
            narrowed += any(layer["narrowed"] for layer in network["layers"])
    assert planned > narrowed > 0


@pytest.mark.parametrize("separation", SEPARATIONS)
def test_no_network_of_the_family_exceeds_its_budget(separation):
    draw, drawn = random.Random(separation), 0
    for _ in range(60):
        request = random_request(draw)
        data = image_data(request["input"]) if draw.random() < 0.7 else survey_data(draw.randint(5, 900))
        chosen = {name: request[name] for name in ("alpha", "late_pooling")} | {"flops": request["budget"]}
        for number, beta in enumerate(request["beta"], 1):
            chosen |= {f"beta{number}": beta, f"kernel{number}": draw.randint(1, 7)}
        activations = draw.choice(["mixed", "relu", "elu"])
        try:
            graph = whole(
                CDeepArch(), data, request["classes"], **chosen, separation=separation, activations=activations
            )
        except ShapeError:
            continue
        assert flops(graph) <= request["budget"]
        drawn += 1
    assert drawn > 15


def test_the_written_space_gives_the_planned_networks(tmp_path):
    options = {"kernel": "5,3", "separation": 13, "alpha": 0.9, "beta": "0.2,0.5,0.3", "late_pooling": False}
    planned = qlsearch.plan("2e7flops", "32x32x3", 1000, **options, out=tmp_path / "space.yaml")["networks"]
    space = load_space(tmp_path / "space.yaml")
    family = space.backbones.cdeeparch
    drawn = [
        flops(whole(family, image_data((32, 32, 3)), 1000, kernel1=a, kernel2=b, kernel3=c))
        for a, b, c in product(family.kernel1, family.kernel2, family.kernel3)
    ]
    assert drawn == [network["flops"] for network in planned]
    assert (space.exits.count, space.exits.scouts, space.routing) == ((0,), 0, (False,))


def test_a_time_budget_converts_through_the_devices_throughput(monkeypatch):
    monkeypatch.setattr("qlsearch.devices.host.Host.time", lambda *_: [[2.0] * 5])
    quick, slow = (qlsearch.plan(budget, "16x16x1", 10, kernel=3) for budget in ("2ms", ["2ms", "1e6flops"]))
    # Every probe takes the whole budget, so the budget is about a probe's work.
    assert 5e6 < quick["budget_flops"] == quick["estimate"]["flops"] < 1e7
    assert quick["estimate"]["device"].startswith("host")
    assert slow["budget_flops"] == 1e6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"budget": "500KB"}, "FLOPs or time"),
        ({"input": "520"}, "--input.*23x23x1"),
        ({"input": "32x0x3"}, "--input"),
        ({"classes": 1}, "--classes"),
        ({"alpha": 1.5}, "--alpha"),
        ({"beta": "0.5,0.5,0.5"}, "--beta"),
        ({"beta": "0.5,0.5"}, "--beta"),
        ({"separation": "4"}, "--separation"),
        ({"out": "."}, "is a folder"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(qlsearch.InputError, match=message):
        qlsearch.plan(**{"budget": "1e8flops", "input": "32x32x3", "classes": 10} | changes)


def test_the_command_needs_no_tensorflow_and_marks_estimates():
    words = ["plan", "--input", "16x16x1", "--classes", 10, "--kernel", 3, "--budget"]
    done = cli(*words, "200us", python=["-X", "importtime"])
    assert "200 us is an estimated" in done.stdout
    assert " tensorflow\n" not in done.stderr and " keras\n" not in done.stderr
    assert json.loads(cli(*words, "1e6flops", "--json").stdout)["estimate"] is None
    assert "No network fits" in cli(*words, "1e3flops", status=3).stderr
