import json

import numpy as np
import pytest

from qlsearch.devices.bake import baked, baked_name
from qlsearch.devices.connect import connect
from qlsearch.devices.kit import write_kit
from qlsearch.devices.protocol import DeviceOptions, NotMeasuredError
from qlsearch.errors import InputError
from qlsearch.runtime.runner import Runner
from tests.devices.models import GATED, PLAIN, ROUTED, WIDTH, feed

NAME = baked_name(PLAIN[0], feed())


def fill(folder, times, device="A tablet"):
    form = json.loads((folder / "timings.json").read_bytes())
    form = form | {"device": device, "milliseconds": form["milliseconds"] | times}
    (folder / "timings.json").write_text(json.dumps(form), "utf-8-sig")  # as Windows editors save it


def read(folder):
    return connect(f"file:{folder}", DeviceOptions())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("model", "forcing", "path"),
    [
        (GATED[0], feed([1]), 0),
        (GATED[0], feed([0]), 1),
        (GATED[0], feed([-1]), 1),
        (ROUTED[0], feed([1], context=-2), 0),
        (ROUTED[0], feed([1], context=-3), 1),
        (ROUTED[0], feed([0], context=1), 2),
    ],
    ids=range(6),
)
def test_baked_file_takes_its_path_for_any_input_and_answers_as_the_original(model, forcing, path):
    rows = np.random.default_rng(0).normal(0, 100, (20, WIDTH))
    runner = Runner(baked(model, forcing))
    assert list(runner.inputs) == runner.interpreter.get_signature_list()["serving_default"]["inputs"] == ["input"]
    outputs = runner.run_rows(rows)
    assert set(outputs["exit"]) == {path}
    np.testing.assert_array_equal(outputs["probabilities"], Runner(model).run_rows(rows, forcing)["probabilities"])


def test_kit_has_each_path_once_with_a_blank(tmp_path):
    kit = tmp_path / "new/kit"
    assert write_kit(kit, iter([PLAIN, GATED, GATED])) == 3
    blanks = json.loads((kit / "timings.json").read_text())["milliseconds"]
    assert list(blanks.values()) == [None] * 3
    assert set(contents(kit)) == {*blanks, "timings.json", "README.md"}


def test_times_are_found_by_model_and_path_whatever_the_input(tmp_path):
    model, (light, heavy) = GATED
    write_kit(tmp_path, [PLAIN, GATED])
    fill(tmp_path, {baked_name(model, light): 2, baked_name(model, heavy): [5.5, 6]})
    device = read(tmp_path)
    assert device.name == "A tablet (from timings.json)"
    assert device.time(model, [heavy | {"input": np.zeros((1, WIDTH))}, light]) == [[5.5, 6], [2]]
    for blank_or_absent in (PLAIN, ROUTED, (model, [light, feed([-1])])):
        with pytest.raises(NotMeasuredError, match="has no time for"):
            device.time(*blank_or_absent)


def test_identity_follows_the_values_and_not_the_place(tmp_path):
    identities = []
    for folder, ms in (("a", 1), ("b", [1.0]), ("c", 1.5)):
        write_kit(tmp_path / folder, [PLAIN])
        fill(tmp_path / folder, {NAME: ms})
        identities.append(read(tmp_path / folder).identity)
    assert identities[0] == identities[1] != identities[2]


@pytest.mark.parametrize(
    ("times", "device", "message"),
    [
        *[({NAME: bad}, "A", "above zero") for bad in ("3 ms", 0, -1, True, float("nan"), [1, None], {"ms": 1})],
        ({"model.tflite": 1}, "A", "not the name of a kit's file"),
        ({}, "A", "no times yet"),
        ({NAME: 1}, " ", "Name the device"),
        ({NAME: 1}, 15, "a name in quotes"),
    ],
)
def test_wrongly_filled_form_is_explained(tmp_path, times, device, message):
    write_kit(tmp_path, [PLAIN])
    fill(tmp_path, times, device)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(("text", "message"), [(None, "Can't read"), ('{"a": 1,5}', "line 1"), ("[]", "not the form")])
def test_other_file_is_explained(tmp_path, text, message):
    if text:
        (tmp_path / "timings.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_blank_kit_is_replaced_even_if_it_was_interrupted(tmp_path):
    def interrupted():
        yield GATED
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_kit(tmp_path, interrupted())
    (tmp_path / "notes.txt").write_text("mine")
    assert write_kit(tmp_path, [PLAIN]) == 1
    assert set(contents(tmp_path)) == {NAME, "timings.json", "README.md", "notes.txt"}


@pytest.mark.parametrize(("ms", "message"), [(1, "is filled in"), ("1 ms", "nor a blank timing kit")])
def test_filled_form_is_never_overwritten(tmp_path, ms, message):
    write_kit(tmp_path, [PLAIN])
    fill(tmp_path, {NAME: ms}, device="")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        write_kit(tmp_path, [GATED])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("target", [".", "README.md"])
def test_what_is_not_a_kit_is_left_alone(tmp_path, target):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="Choose another folder"):
        write_kit(tmp_path / target, [PLAIN])
    assert contents(tmp_path) == {"README.md": b"mine"}
