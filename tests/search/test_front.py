from types import SimpleNamespace

from qlsearch.search.standing import front_of


def test_a_slow_twin_never_leads_by_rounding_alone():
    points = [(0.8282, 9.1), (0.8294, 3.8), (0.8306, 2.3), (1.1655, 1.9), (0.9, 5.0)]
    trials = [SimpleNamespace(calibration_error=error, latency_ms=ms, spread_ms=0.01) for error, ms in points]
    assert [trial.latency_ms for trial in front_of(trials)] == [1.9, 2.3, 3.8]
