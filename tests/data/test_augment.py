import numpy as np
import pytest

from qlsearch.data.augment import STRAY_APS, perturb_scans, scans_between
from qlsearch.data.examples import Examples, Lesson
from qlsearch.data.places import Points, with_places
from qlsearch.data.samples import NOT_HEARD
from qlsearch.data.targets import Truth


def scans(random, heard, aps=400):
    dbm = random.uniform(-75, -50, (500, aps))
    return np.where(random.random(dbm.shape).argsort(axis=1) < heard, dbm, NOT_HEARD).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_a_scan_between_two_blends_what_both_hear_and_draws_the_rest(seed):
    random = np.random.default_rng(seed)
    first, second = scans(random, 200), scans(random, 200)
    between = scans_between(first, second, np.full(500, 0.25), random)
    both, differs = np.minimum(first, second) > NOT_HEARD, first != second
    np.testing.assert_allclose(between[both], (0.75 * first + 0.25 * second)[both], atol=1e-4)
    follows = [np.isclose(between, scan)[~both & differs] for scan in (first, second)]
    assert np.logical_xor(*follows).all()
    assert follows[1].mean() == pytest.approx(0.25, abs=0.01)
    assert (between[~differs & ~both] == NOT_HEARD).all()


@pytest.mark.parametrize(("heard", "strays"), [(2, 0), (20, 20 * STRAY_APS)])
def test_stray_aps_spare_a_scan_that_hears_few(heard, strays):
    random = np.random.default_rng(0)
    clean = scans(random, heard)
    changed = perturb_scans(clean, random)
    assert changed.min() == NOT_HEARD
    assert ((changed > NOT_HEARD) & (clean == NOT_HEARD)).sum(axis=1).mean() == pytest.approx(strays, rel=0.15)


def test_pairs_stay_on_one_floor_and_weigh_points_alike():
    x = np.r_[np.zeros(900), np.arange(1, 30), 0, 1]  # one point has most of the scans, and one floor only two points
    truth = Truth(np.zeros(len(x)), np.column_stack([x, 0 * x]), np.r_[np.zeros(len(x) - 2, int), 1, 1])
    allowed = np.flatnonzero(x != 5)
    rows, others = Points(truth, allowed).pairs(20_000, np.random.default_rng(0))
    assert set(rows) | set(others) <= set(allowed)
    assert (truth.zones[rows] == truth.zones[others]).all()
    assert 0 < np.abs(x[rows] - x[others]).max() <= 8
    assert np.mean(rows < 900) == pytest.approx(1 / 31, rel=0.15)


def test_examples_between_points_are_labelled_between_them(survey):
    dataset = survey.study().setting.dataset
    data = dataset.summary
    targets = with_places(data.targets, dataset.truth[data.train], 1024)
    inputs, wanted = Examples(dataset, targets, Lesson(augmentation="scans"), data.train.stop, 0).chunk(0, 0)
    np.testing.assert_allclose(wanted.sum(axis=1), 1, atol=1e-5)
    assert np.mean((wanted > 0).sum(axis=1) == 2) > 0.7
    places = np.array(targets.places)
    strongest = dataset.truth.positions[dataset.inputs[data.train].argmax(axis=0)][inputs.argmax(axis=1)]
    to_label, to_any = (np.linalg.norm(each - strongest, axis=1).mean() for each in (wanted @ places, places[0]))
    assert to_label < to_any / 2
