"""Every exported estimator of ``sdp`` and ``baselines`` validates its parameters."""

from inspect import isclass, signature

import numpy as np
import pytest
from simulated import simulate_spectra
from sklearn.base import BaseEstimator

import baselines
import sdp
from baselines.search.base import Search

EXPORTS = [getattr(package, name) for package in (sdp, baselines) for name in package.__all__]
ESTIMATOR_CLASSES = [item for item in EXPORTS if isclass(item) and issubclass(item, BaseEstimator)]
REQUIRED_ARGUMENTS = {
    sdp.Chain: {"steps": [baselines.ShrinkageLDA()]},
    baselines.Blend: {"members": {"lda": baselines.ShrinkageLDA()}},
    baselines.BestView: {"estimator": baselines.ShrinkageLDA()},
    baselines.SuperLearner: {"estimators": {"lda": baselines.ShrinkageLDA()}},
    baselines.ViewBlend: {"estimator": baselines.ShrinkageLDA()},
}


def run_estimator(estimator):
    if isinstance(estimator, Search):
        estimator.minimize(lambda points: points.sum(axis=1), np.zeros(2), np.ones(2))
    else:
        estimator.fit(np.random.default_rng(0).random((12, 20)), np.arange(12) % 2)


@pytest.mark.parametrize("estimator_class", ESTIMATOR_CLASSES)
def test_estimator_constrains_exactly_its_parameters(estimator_class):
    expected = signature(estimator_class).parameters.keys()
    assert estimator_class._parameter_constraints.keys() == expected


@pytest.mark.parametrize("estimator_class", ESTIMATOR_CLASSES)
def test_estimator_raises_for_each_parameter_of_an_invalid_type(estimator_class):
    for name in signature(estimator_class).parameters:
        arguments = REQUIRED_ARGUMENTS.get(estimator_class, {}) | {name: object()}
        with pytest.raises(ValueError, match=f"'{name}' parameter of {estimator_class.__name__}"):
            run_estimator(estimator_class(**arguments))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (sdp.UnitScaler("spectra"), r"'over'.*'spectrum'.*Got 'spectra'"),
        (baselines.SVMClassifier(scaling="standardised"), r"'scaling'.*'standard'.*'standardised'"),
        (baselines.SVMClassifier(C=0), "'C' parameter"),
        (baselines.SVMClassifier(C=(8, 1)), r"C must be \(low, high\)"),
        (baselines.SVMClassifier(gamma=(1, 2, 3)), r"gamma must be \(low, high\)"),
        (baselines.ShrinkageLDA(shrinkage=1.5), "'shrinkage' parameter"),
        (baselines.BandFilling(task="numbers"), "'task' parameter"),
        (sdp.ImpactFeatures(window=8, before=8), "before must be less than window=8"),
    ],
)
def test_fit_raises_for_an_invalid_parameter_value(estimator, message):
    signals = simulate_spectra()
    with pytest.raises(ValueError, match=message):
        estimator.fit(signals.values, signals.labels)
