import numpy as np

from baselines import FocusedRegressor


def test_refits_recover_one_narrow_band_among_noise():
    X = np.random.default_rng(0).normal(size=(400, 200))
    y = X[:, 50:53].sum(axis=1)
    assert FocusedRegressor(refits=0).fit(X[:60], y[:60]).score(X[60:], y[60:]) < 0.5
    assert FocusedRegressor(refits=2).fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9
