import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from kiosk_admin.training.classifiers import NearestNeighbour, Pnn
from kiosk_admin.training.projections import Centre, PcaLda, UnitLength, Whiten, discriminant_axes
from kiosk_admin.training.scorer import Scorer

LABELS = np.repeat(np.arange(4), 3)
RULES = {"sum": np.sum, "product": np.prod, "maximum": np.max, "minimum": np.min}


def unit_vectors(count, regions=5, seed=0):
    vectors = np.random.default_rng(seed).standard_normal((count, regions, 6), np.float32)
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)


@pytest.mark.parametrize("rule", RULES)
def test_the_fcfnn_is_the_logarithm_of_equations_13_to_15(rule):
    gallery, probes = unit_vectors(12), unit_vectors(2, seed=1)
    patterns = np.exp(-((probes[:, None] - gallery) ** 2).sum(axis=3) / (2 * 0.5**2))
    contributions = patterns.reshape(2, 4, 3, 5).mean(axis=2)

    scores = Scorer([], Pnn(0.5, rule)).fit(gallery, LABELS).decision_function(probes)

    np.testing.assert_allclose(np.exp(scores), RULES[rule](contributions, axis=2), rtol=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_a_missing_finger_scores_as_a_network_without_it(rule):
    gallery, probes = unit_vectors(12), unit_vectors(2, seed=1)
    smaller = Scorer([], Pnn(0.1, rule)).fit(gallery[:, 1:], LABELS)
    probes[:, 0] = 0

    scores = Scorer([], Pnn(0.1, rule)).fit(gallery, LABELS).decision_function(probes)

    np.testing.assert_allclose(scores, smaller.decision_function(probes[:, 1:]), rtol=1e-5)


def test_a_hand_enrolled_without_fingers_does_not_win_by_it():
    gallery = unit_vectors(12)
    probes = gallery[3:].copy()
    gallery[:3, 1:] = 0
    scorer = Scorer([], Pnn(0.1, "product")).fit(gallery, LABELS)
    assert list(scorer.predict(probes)) == list(LABELS[3:])


def test_scores_are_cosine_mahalanobis_scaled_between_the_gallerys_extremes():
    gallery, probes = (unit_vectors(n, 1, n) * np.arange(1, 7, dtype=np.float32) for n in (12, 5))
    mean = gallery[:, 0].mean(axis=0)
    root = np.linalg.cholesky(np.linalg.inv(np.cov(gallery[:, 0].T)))
    enrolled, shown = (gallery[:, 0] - mean) @ root, (probes[:, 0] - mean) @ root
    distances = cdist(shown, enrolled, "cosine").reshape(5, 4, 3).min(axis=2)
    expected = 1 - distances / cdist(enrolled, enrolled, "cosine").max()

    scorer = Scorer([Centre(), Whiten(), UnitLength()], NearestNeighbour()).fit(gallery, LABELS)

    np.testing.assert_allclose(scorer.decision_function(probes), expected, atol=1e-3)


def test_lda_prefers_the_axis_that_parts_classes_to_the_one_that_varies_most():
    labels = np.repeat([0, 1], 100)
    features = np.random.default_rng(0).standard_normal((200, 1, 2)) * [10, 0.1]
    features[:, 0, 1] += labels
    (axis,) = PcaLda(2, shrinkage=0.001).fit(features, labels).matrices_[0].T
    assert abs(axis[1]) > 50 * abs(axis[0])


def test_lda_finds_the_axes_that_scikit_learn_does():
    chance = np.random.default_rng(0)
    labels = chance.permutation(np.repeat(np.arange(9), chance.integers(2, 6, 9)))
    features = chance.standard_normal((len(labels), 6)) + chance.standard_normal((9, 6))[labels]
    expected = LinearDiscriminantAnalysis("eigen", 0.8).fit(features, labels).scalings_
    axes = discriminant_axes(features, labels, 0.8)
    np.testing.assert_allclose(axes * np.sign(axes[0] * expected[0]), expected, atol=1e-9)
