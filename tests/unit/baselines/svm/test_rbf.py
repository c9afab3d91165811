import numpy as np
import pytest
from simulated import simulate_mixtures, simulate_spectra
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from baselines import BeeColony, Grid, ParticleSwarm, SVMClassifier, SVMRegressor
from sdp.model_selection import make_inner_folds
from sdp.task import Task


def test_search_history_matches_cross_validated_svc():
    signals = simulate_spectra(labels="ab", specimens=10, band=0.02)
    X, y = StandardScaler().fit_transform(signals.values), signals.labels
    model = SVMClassifier(relative_gamma=False, count_errors=True, C=(1, 16), gamma=(2**-9, 2**-5))
    model.fit(X, y, signals.groups)
    folds = make_inner_folds(y, signals.groups, Task.CLASSIFICATION, seed=0)
    expected = [
        np.mean(cross_val_predict(SVC(C=C, gamma=gamma), X, y, cv=folds) != y)
        for C, gamma, _ in model.search_history_
    ]
    assert len(set(expected)) > 1
    np.testing.assert_allclose(model.search_history_[:, 2], expected)


def test_svm_regressor_matches_svr():
    signals = simulate_mixtures()
    X, y = StandardScaler().fit_transform(signals.values), signals.targets
    model = SVMRegressor().fit(signals.values, y, signals.groups)
    reference = SVR(C=model.C_, gamma=model.gamma_, epsilon=0.02).fit(X, (y - y.mean()) / y.std())
    expected = reference.predict(X) * y.std() + y.mean()
    np.testing.assert_allclose(model.predict(signals.values), expected, atol=0.02)


@pytest.mark.parametrize("search", [None, ParticleSwarm(4, 2), BeeColony(4, 1)], ids=repr)
def test_scalar_c_is_fixed_while_gamma_is_searched(search):
    signals = simulate_spectra()
    model = SVMClassifier(search, C=10).fit(signals.values, signals.labels, signals.groups)
    np.testing.assert_allclose([model.C_, *model.search_history_[:, 0]], 10)
    assert len(set(model.search_history_[:, 1])) > 1


@pytest.mark.parametrize("search", [ParticleSwarm(), BeeColony()], ids=repr)
def test_swarm_search_reaches_about_the_loss_of_a_fine_grid(search):
    signals = simulate_spectra(specimens=10, scans=1, band=0.03)
    swarm_model = SVMClassifier(search).fit(signals.values, signals.labels)
    grid_model = SVMClassifier(Grid(1)).fit(signals.values, signals.labels)
    tolerance = 0.1 * np.ptp(grid_model.search_history_[:, 2])
    assert swarm_model.cv_loss_ < grid_model.cv_loss_ + tolerance
