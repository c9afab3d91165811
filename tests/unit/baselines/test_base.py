import numpy as np
import pytest
from simulated import simulate_spectra

from baselines import ForestClassifier, ShrinkageLDA, SVMClassifier


@pytest.mark.parametrize("estimator_class", [ShrinkageLDA, SVMClassifier, ForestClassifier])
def test_cv_loss_with_groups_has_no_leakage_from_repeat_scans(estimator_class):
    signals = simulate_spectra(specimens=12, band=0)
    X, y = signals.values, signals.labels
    assert estimator_class().fit(X, y, signals.groups).cv_loss_ > 0.9 * np.log(3)
    assert estimator_class().fit(X, y).cv_loss_ < 0.5
