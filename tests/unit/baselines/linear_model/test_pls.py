import numpy as np
import pytest
from simulated import simulate_mixtures
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import cross_val_predict

from baselines import PLSRegressor
from sdp.model_selection import make_inner_folds
from sdp.task import Task


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_pls_predictions_and_cv_loss_match_scikit_learn(scale):
    signals = simulate_mixtures()
    X, y = signals.values, signals.targets
    model = PLSRegressor().fit(X * scale, y, signals.groups)
    reference = PLSRegression(model.best_params_["components"], scale=False)
    np.testing.assert_allclose(model.predict(X * scale), reference.fit(X, y).predict(X))
    folds = make_inner_folds(y, signals.groups, Task.REGRESSION, seed=0)
    out_of_fold = cross_val_predict(reference, X, y, cv=folds)
    assert model.cv_loss_ == pytest.approx(np.mean((out_of_fold - y) ** 2))
