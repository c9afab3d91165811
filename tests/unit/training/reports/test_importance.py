"""The coefficients and the VIP of linear models."""

import numpy as np
import pytest
from chemotools.feature_selection import VIPSelector
from simulated import simulate_mixtures, simulate_spectra
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB

from baselines import LinearSVM, PLSRegressor, ShrinkageLDA, ViewBlend
from sdp import Chain, View
from training import compare
from training.reports.importance import compute_importance, compute_vip


def fit_oracle(X, Y, component_count):
    """Return scikit-learn's NIPALS model, and the VIP that chemotools computes from it."""
    model = PLSRegression(component_count, scale=False, tol=1e-16, max_iter=10_000).fit(X, Y)
    return model, VIPSelector(model).fit(X).feature_scores_


def run_trial(signals, estimator):
    (trials,) = compare(signals, [estimator], split="holdout", jobs=1).trials.values()
    return trials[0]


@pytest.mark.parametrize("output_count", [1, 3])
@pytest.mark.parametrize("scale", [1, 1e-9])
def test_vip_matches_chemotools(output_count, scale):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 1, (40, 25))
    Y = X[:, :4] @ rng.normal(size=(4, output_count)) + rng.normal(size=(40, output_count))
    _, expected = fit_oracle(X, Y, 4)
    np.testing.assert_allclose(compute_vip(scale * X, Y, 4), expected, rtol=1e-5)


def test_importance_is_that_of_the_best_view_on_the_training_rows():
    signals = simulate_mixtures()
    trial = run_trial(signals, ViewBlend(PLSRegressor(max_components=4), views=["snv", "d1"]))
    importance = compute_importance(trial)
    blend = trial.model.chain.steps_[-1]
    assert importance.view == min(blend.losses_, key=blend.losses_.get)
    training = signals.take(~trial.split.test)
    X = View(importance.view).fit_transform(training.values)
    component_count = blend.members_[importance.view].steps_[-1].best_params_["components"]
    model, expected = fit_oracle(X, training.targets, component_count)
    np.testing.assert_allclose(importance.vip, expected, rtol=1e-5)
    np.testing.assert_allclose(importance.coefficients, model.coef_[0] * X.std(axis=0), atol=1e-8)


@pytest.mark.parametrize("model", [ShrinkageLDA(0.9), LinearSVM()], ids=["lda", "svm"])
def test_largest_coefficient_after_a_selector_is_at_the_informative_channel(model):
    signals = simulate_spectra(band=0)
    signals.values[:, 41] += np.unique(signals.labels, return_inverse=True)[1]
    importance = compute_importance(run_trial(signals, Chain([SelectKBest(k=5), model])))
    assert len(importance.channels) == 5
    assert importance.channels[importance.coefficients.argmax()] == 41
    assert importance.vip is None


def test_nonlinear_model_has_no_importance():
    assert compute_importance(run_trial(simulate_spectra(), GaussianNB())) is None
