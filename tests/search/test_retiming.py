from qlsearch.devices.host import Host
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.search.retiming import Retiming
from tests.searches import SURVEY_SPACE, Searched, write_space


def test_only_a_faster_timing_replaces_the_first(survey, tmp_path, monkeypatch):
    study = survey.copied(tmp_path).study()
    retiming = Retiming(study.assessor(Host(DeviceOptions())))
    before, best = study.trials(), study.standing().most_accurate

    monkeypatch.setattr(Host, "time", lambda _, model, feeds: [[1000.0]] * len(feeds))
    assert retiming.corrected(study.standing(), 60) == []

    monkeypatch.setattr(Host, "time", lambda _, model, feeds: [[1e-6]] * len(feeds))
    study.record(retiming.corrected(study.standing(), 60))
    assert study.trials()[: len(before)] == before
    (now,) = (trial for trial in study.standing().trials if trial.key == best.key)
    assert (now.path_ms[-1], now.test_error) == (1e-6, best.test_error)


def test_a_network_that_the_last_retiming_brings_to_the_front_is_converted_too(survey, tmp_path, monkeypatch):
    """Otherwise the same call again would find work left, and change the front."""
    timed = []

    def time(_, model, feeds):
        """Narrower is faster, but the third file, the narrow network in int8, is first timed in a slow spell."""
        is_slow = model not in timed and len(set(timed)) == 2
        timed.append(model)
        return [[len(timed[0]) * 1.5e-6 if is_slow else len(model) * 1e-6]] * len(feeds)

    monkeypatch.setattr(Host, "time", time)
    monkeypatch.setattr("qlsearch.search.loop._RETIMING_SHARE", 0)
    space = write_space(tmp_path / "space.yaml", SURVEY_SPACE | {"backbones": {"dense": {"width": [48, 4]}}})
    trials = Searched.by(tmp_path, survey.arguments | {"space": space, "networks": 2}).study().trials()
    narrow = [trial.params["precision"] for trial in trials if trial.params["dense.width"] == 4]
    assert narrow == ["int8", "int8", "float32"]
