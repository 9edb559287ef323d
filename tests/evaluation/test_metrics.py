from copy import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from kiosk_admin.evaluation.metrics import Scores, estimates, rates


def invent(probes=200, identities=21, gap=2.0, seed=0, decimals=9):
    table = np.random.default_rng(seed).standard_normal((probes, identities))
    truth = np.arange(probes) % identities
    table[np.arange(probes), truth] += gap
    return Scores(table.round(decimals), truth, truth)


@settings(max_examples=30)
@given(st.floats(0, 6), st.integers(0, 999), st.sampled_from([1, 9]))
def test_error_rates_agree_with_scikit_learn(gap, seed, decimals):
    scores = invent(gap=gap, seed=seed, decimals=decimals)
    accepts, verified, _ = roc_curve(
        scores.own.ravel(), scores.table.ravel(), drop_intermediate=False
    )
    rejects, found = 1 - verified, rates(scores)

    np.testing.assert_allclose(scores.curves, [accepts[::-1], rejects[::-1]], atol=1e-12)
    # FVC2000's rule: the mean of the two rates, at the better of the points around their crossing.
    gaps = (accepts - rejects).round(12)
    around = np.flatnonzero(gaps <= 0)[-1], np.flatnonzero(gaps >= 0)[0]
    assert found["eer"] == pytest.approx(min(50 * (accepts + rejects)[at] for at in around))
    for name, limit in ("vr_at_1pct_far", 0.01), ("vr_at_01pct_far", 0.001):
        assert found[name] == pytest.approx(100 * verified[accepts <= limit].max())


def test_a_tie_with_a_stranger_is_a_miss_and_no_first_place():
    scores = Scores(
        np.array([[9, 1], [5, 5], [6, 2], [0, 3]]), np.array([0, 0, 0, 1]), np.arange(4)
    )
    assert rates(scores)["rank1"] == 75
    assert rates(scores)["missed_at_no_stranger"] == 50


def test_lost_probes_are_misses():
    assert rates(replace(invent(gap=50), lost=50))["missed_at_no_stranger"] == pytest.approx(20)


def test_a_run_without_errors_still_has_an_interval():
    found = estimates(invent(probes=100, gap=50))
    assert found["eer"] == pytest.approx((0, 0, 3.62), abs=0.01)
    assert found["rank1"] == pytest.approx((100, 96.38, 100), abs=0.01)


def test_errors_that_are_all_one_persons_widen_the_interval():
    scores = invent(probes=420, gap=50)
    scores.table[scores.truth == 0, 0] = -9
    scattered = replace(scores, people=np.arange(420))
    assert estimates(scores)["rank1"].low < estimates(scattered)["rank1"].low - 3


def test_the_interval_holds_the_true_error_rate():
    true_eer = 15.87  # two unit normals, 2 apart
    found = [estimates(invent(seed=seed))["eer"] for seed in range(12)]
    assert all(low < true_eer < high < low + 13 for _, low, high in found)
