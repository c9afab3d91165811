import numpy as np
import pytest
from simulated import simulate_spectra
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from baselines import ShrinkageLDA


@pytest.mark.parametrize("channel_count", [20, 120])
def test_lda_scores_match_scikit_learn(channel_count):
    signals = simulate_spectra(channels=channel_count)[4:]
    X, y = signals.values, signals.labels
    model = ShrinkageLDA(shrinkage=0.1).fit(X, y)
    X_scaled = StandardScaler().fit_transform(X)
    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1).fit(X_scaled, y)
    scores = X @ model.weights_ + model.intercepts_
    expected = reference.decision_function(X_scaled)
    np.testing.assert_allclose(np.diff(scores), np.diff(expected), atol=1e-5)
