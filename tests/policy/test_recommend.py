import numpy as np
import pytest

from qlsearch.policy.recommend import CONFIDENCE, Groups, fastest_at_each_level


def pass_rate(mean_excess, copies, grouped):
    random, rows = np.random.default_rng(0), np.repeat(np.arange(200), copies)
    groups = Groups(rows if grouped else np.arange(len(rows)))
    return np.mean([groups.keeps_promise(random.normal(mean_excess, 1, 200).round()[rows]) for _ in range(300)])


def test_a_candidate_right_at_the_tolerance_rarely_passes():
    assert pass_rate(0, copies=1, grouped=True) < 1 - CONFIDENCE + 0.04


def test_a_clearly_good_candidate_passes():
    assert pass_rate(-0.25, copies=1, grouped=True) > 0.9


def test_copies_in_a_group_are_no_further_evidence():
    assert pass_rate(0, copies=10, grouped=True) < 1 - CONFIDENCE + 0.04 < pass_rate(0, copies=10, grouped=False)


def test_no_loss_on_a_few_rows_proves_nothing():
    assert not Groups(np.arange(30)).keeps_promise(np.full(30, -0.01))
    assert Groups(np.arange(1000)).keeps_promise(np.full(1000, -0.01))


def test_a_lucky_gain_makes_no_candidate_safer_but_a_clear_one_does():
    def expected(losses, gains):
        change = np.r_[np.ones(losses), -np.ones(gains), np.zeros(2500 - losses - gains)]
        return Groups(np.arange(2500)).expected_safety(change - 0.005, -change.mean())

    assert expected(4, 10) == pytest.approx(expected(7, 7), abs=0.05)
    assert expected(100, 200) > 4 > expected(150, 150)


def test_candidates_are_tested_safest_first():
    assert fastest_at_each_level(safeties=[0.3, 5, 2, 6, -1], costs=[2, 8, 4, 9, 1]) == [1, 2, 0]
