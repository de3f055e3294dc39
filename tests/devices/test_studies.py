"""One study's networks on other devices."""

import json

import pytest

import qlsearch
from qlsearch.search.worker.client import Worker
from tests.apps.needs import need_browser


@pytest.fixture
def study(images, tmp_path, monkeypatch):
    monkeypatch.setattr(Worker, "start", lambda _: pytest.fail("TensorFlow was started"))
    return images.copied(tmp_path)


@pytest.mark.parametrize("kind", ["ssh", "browser"])
def test_another_device_gets_its_own_front_without_training(study, kind, request):
    if kind == "browser":
        need_browser()
    found = study.again(device=request.getfixturevalue("board").spec() if kind == "ssh" else kind)
    assert found.device != study.summary.device
    assert len(found.front) > 1
    assert not {row["latency_ms"] for row in found.front} & {row["latency_ms"] for row in study.summary.front}
    listed = qlsearch.studies(storage=study.storage)
    assert {(each["networks"], each["device"]) for each in listed} == {
        (listed[0]["networks"], device) for device in (found.device, study.summary.device)
    }


def filled(kit, milliseconds):
    form = json.loads((kit / "timings.json").read_text())
    (kit / "timings.json").write_text(
        json.dumps(form | {"device": "A watch", "milliseconds": milliseconds(form["milliseconds"])})
    )
    return f"file:{kit / 'timings.json'}"


def test_a_filled_kit_gives_a_front_in_its_own_times(study, tmp_path):
    kit = qlsearch.export(tmp_path / "kit", timing_kit=True, **study.where)
    found = study.again(device=filled(kit, lambda names: {name: (kit / name).stat().st_size / 1000 for name in names}))
    assert found.device.startswith("A watch")
    assert [row["latency_ms"] for row in found.front] == pytest.approx(
        [row["size_bytes"] / 1000 for row in found.front], rel=0.1
    )
    assert qlsearch.export(tmp_path / "bundle", storage=study.storage).joinpath("model.tflite").exists()


def test_a_kit_of_other_networks_is_explained(study, tmp_path):
    kit = qlsearch.export(tmp_path / "kit", timing_kit=True, **study.where)
    with pytest.raises(qlsearch.QlsearchError, match="has no time for"):
        study.again(device=filled(kit, lambda _: {f"{'0' * 24}.tflite": 1}))


def test_energy_and_memory_are_budgets(study, monkeypatch):
    monkeypatch.setattr("qlsearch.devices.host.Host.energy", lambda *_: None)
    limit = 2 * study.summary.front[len(study.summary.front) // 2]["latency_ms"]
    with pytest.raises(qlsearch.InputError, match="--power"):
        study.again(budget=f"{limit}mJ")
    found = study.again(budget=[f"{limit}mJ", "500MBram"], power=2)
    for row in found.front:
        assert row["energy_is_estimated"]
        assert row["energy_mj"] == pytest.approx(2 * row["latency_ms"])
        assert row["energy_mj"] <= limit
        assert row["size_bytes"] < row["peak_memory_bytes"] < 5e8
    assert "estimated from --power" in " ".join(found.remarks)
