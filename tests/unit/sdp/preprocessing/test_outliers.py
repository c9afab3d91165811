import numpy as np

from sdp import ClassOutliers


def test_class_outliers_are_the_farthest_rows_of_each_large_class():
    X = np.random.default_rng(0).normal(size=(24, 8))
    y = np.repeat(["a", "b", "small"], [10, 10, 4])
    X[y == "b"] += 100
    X[[1, 7, 12, 13, 21]] += 20
    assert np.flatnonzero(ClassOutliers().fit_predict(X, y) == -1).tolist() == [1, 7, 12, 13]
