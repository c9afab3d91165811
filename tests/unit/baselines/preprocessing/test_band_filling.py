from dataclasses import replace

import numpy as np
import pytest
from simulated import simulate_mixtures, simulate_spectra

from baselines import BandFilling, PLSRegressor, ShrinkageLDA
from sdp import Chain


def make_step(task=None):
    return BandFilling(views=["raw"], points=12, cross_fit=False, task=task)


def compute_projection(X, y, task=None):
    return make_step(task).fit(X, y).projections_[0]


def get_chain_projection(chain):
    return chain.steps_[0].projections_[0]


@pytest.fixture
def repeated_integer_targets():
    """Return regression data whose targets could be mistaken for classes."""
    signals = simulate_mixtures()
    return signals.values, signals.targets.round().astype(int)


@pytest.fixture
def labeled_rows():
    signals = simulate_spectra()
    return signals.values, np.unique(signals.labels, return_inverse=True)[1]


def test_explicit_task_overrides_the_dtype_of_integer_targets(repeated_integer_targets):
    X, y = repeated_integer_targets
    projection = compute_projection(X, y, "regression")
    np.testing.assert_array_equal(projection, compute_projection(X, y + 0.5))
    assert not np.allclose(projection, compute_projection(X, y, "classification"))


def test_explicit_task_overrides_the_dtype_of_fractional_labels(labeled_rows):
    X, y = labeled_rows
    projection = compute_projection(X, y + 0.5, "classification")
    np.testing.assert_array_equal(projection, compute_projection(X, y.astype(str)))
    assert not np.allclose(projection, compute_projection(X, y, "regression"))


def test_default_task_is_regression_for_mostly_distinct_integers():
    signals = simulate_mixtures(scans=1)
    X, y = signals.values, (100 * signals.targets).astype(int)
    np.testing.assert_array_equal(compute_projection(X, y), compute_projection(X, y, "regression"))


def test_default_task_is_classification_for_whole_float_labels(labeled_rows):
    X, y = labeled_rows
    expected = compute_projection(X, y, "classification")
    np.testing.assert_array_equal(compute_projection(X, y.astype(float)), expected)


def test_chain_takes_the_task_from_its_regressor(repeated_integer_targets):
    X, y = repeated_integer_targets
    chain = Chain([make_step(), PLSRegressor()]).fit(X, y)
    expected = compute_projection(X, y, "regression")
    np.testing.assert_array_equal(get_chain_projection(chain), expected)
    assert chain.steps[0].task is None


def test_chain_takes_the_task_from_its_classifier(labeled_rows):
    X, y = labeled_rows
    chain = Chain([make_step(), ShrinkageLDA()]).fit(X, y.astype(float))
    assert chain.steps_[0].task == "classification"
    expected = compute_projection(X, y, "classification")
    np.testing.assert_array_equal(get_chain_projection(chain), expected)
    np.testing.assert_array_equal(chain.predict(X), y)


def test_chain_without_predictor_takes_the_task_from_the_signals(repeated_integer_targets):
    X, y = repeated_integer_targets
    signals = replace(simulate_mixtures(), targets=y)
    chain = Chain([make_step()]).configure_for_signals(signals).fit(X, signals.y)
    expected = compute_projection(X, y, "regression")
    np.testing.assert_array_equal(get_chain_projection(chain), expected)
