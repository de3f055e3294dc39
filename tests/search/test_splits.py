import dataclasses

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances

from qlsearch import InputError
from qlsearch.data.prepare import prepare
from qlsearch.data.samples import Samples
from qlsearch.data.simulate import simulated_campus
from qlsearch.search.neighbours import SorensenIndex, powed

PARTS = ("train", "rank", "confirm", "test")


@pytest.fixture(scope="module")
def campus():
    return simulated_campus()


@pytest.mark.parametrize("seed", range(3))
def test_no_point_is_in_two_parts(campus, tmp_path, seed):
    dataset = prepare(campus, None, root=tmp_path, name="campus", seed=seed)
    points = [{*map(tuple, dataset.truth.positions[getattr(dataset.summary, part)])} for part in PARTS]
    assert all(points)
    assert sum(map(len, points)) == len(set.union(*points)) == 342


def test_the_exported_model_learns_from_every_point_but_no_test_file(campus, tmp_path):
    test = dataclasses.replace(campus, inputs=campus.inputs - 1)
    data = prepare(campus, test, root=tmp_path, name="campus", seed=0).summary
    assert data.final_rows == data.test.start == len(campus)


def test_every_class_stays_in_training_and_copies_stay_together(tmp_path):
    random = np.random.default_rng(0)
    labels = np.r_[np.repeat(np.arange(5), 100), 5, 6, 6]
    images = random.integers(0, 255, (len(labels), 5, 5, 1), np.uint8)
    images[1:500:10] = images[8:500:10]
    dataset = prepare(Samples(images, labels=labels.astype(str)), None, root=tmp_path, name="x", seed=0)
    assert set(dataset.truth.labels[dataset.summary.train]) == set(range(7))
    parts = [{row.tobytes() for row in dataset.inputs[getattr(dataset.summary, part)]} for part in PARTS]
    assert sum(map(len, parts)) == len(set.union(*parts))


def test_a_users_model_is_never_calibrated_on_what_it_has_seen(campus, tmp_path):
    for test in (None, campus):
        with pytest.raises(InputError, match="has not seen"):
            prepare(campus, test, root=tmp_path, name="campus", seed=0, train_was_seen=True)


def test_sorensen_neighbours_are_those_of_scikit_learn(campus):
    known, asked = campus.inputs[::3], campus.inputs[1::301]
    index = SorensenIndex(known)
    for scan, distances in zip(asked, pairwise_distances(powed(asked), powed(known), "braycurtis"), strict=True):
        np.testing.assert_allclose(distances[index.nearest(scan, 13)], np.sort(distances)[:13], atol=1e-5)
