"""The weights of a blend's members."""

import numpy as np

import baselines


def test_blend_gives_all_weight_to_the_only_accurate_member():
    X = np.random.default_rng(0).normal(size=(200, 2))
    blend = baselines.Blend(
        {"line": baselines.PLSRegressor(), "curve": baselines.KernelRegressor()}
    ).fit(X, X[:, 0] ** 2)
    assert blend.weights_ == {"curve": 1.0}
