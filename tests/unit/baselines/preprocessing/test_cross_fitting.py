"""The out-of-fold output of BandFilling."""

import numpy as np

from baselines import BandFilling, ShrinkageLDA


def test_cross_fit_prevents_separation_of_pure_noise():
    X, y = np.random.default_rng(0).normal(size=(60, 500)), np.arange(60) % 2

    def compute_cv_loss(cross_fit):
        projected = BandFilling(["raw"], cross_fit=cross_fit).fit_transform(X, y)
        return ShrinkageLDA().fit(projected, y).cv_loss_

    assert compute_cv_loss(False) < 0.2 < 0.5 < compute_cv_loss(True)
