import pytest

from qlsearch import InputError, spaces
from qlsearch.space.budget import parse_budgets, parse_duration
from qlsearch.space.files import load_space


def test_every_preset_loads_and_says_what_it_is():
    assert {"survey", "images", "model", "quickloc", "dscp", "floor-cnn", "cdeeparch"} <= spaces().keys()
    assert all(spaces().values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("backbones: {dense: {widht: 3}}", "backbones.dense.widht: unknown key. Did you mean 'width'"),
        ("backbones: {dense: }\nexits: {methods: [entropie]}", "exits.methods: .*'entropy'"),
        ("backbones: {dense: {width: []}}", "backbones.dense.width"),
        ("backbones: {dense: }\nexits: {count: 99}", "exits.count"),
        ("backbones: {dense: }\nbackbones: {cnn: }", "appears twice"),
        ("backbones: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("", "not a valid space"),
    ],
)
def test_a_wrong_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "space.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_space(tmp_path / "space.yaml")


def test_a_misspelt_preset_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'quickloc'"):
        load_space("quicklock")


def test_switches_restrict_a_space():
    space = load_space("model").restricted(quantize=False, prune=False)
    assert (space.compression.precisions, space.backbones.model.keep) == (("float32",), (1.0,))


@pytest.mark.parametrize(
    ("text", "kind", "amount"),
    [
        ("30ms", "time", 30),
        ("200 µs", "time", 0.2),
        ("1e8flops", "flops", 1e8),
        ("100MFLOPs", "flops", 1e8),
        ("500KB", "size", 5e5),
        ("1MiB", "size", 2**20),
        ("2mJ", "energy", 2),
        ("20MBram", "memory", 2e7),
    ],
)
def test_budgets(text, kind, amount):
    assert parse_budgets([text]).limits == {kind: amount}


@pytest.mark.parametrize("text", ["30", "ms", "-1ms", "0ms", "1e999ms", "1,5ms", "3 0ms", "5 parsecs", ""])
def test_wrong_budgets(text):
    with pytest.raises(InputError, match="budget"):
        parse_budgets([text])


@pytest.mark.parametrize("text", ["soon", "-5m", "0", "5 days"])
def test_wrong_times(text):
    with pytest.raises(InputError, match="time"):
        parse_duration(text)
