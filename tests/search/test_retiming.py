from qlsearch.devices.host import Host
from qlsearch.devices.protocol import DeviceOptions
from qlsearch.search.retiming import Retiming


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
