import numpy as np
from simulated import simulate_spectra
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from baselines import LinearSVM


def test_linear_svm_scores_match_svc():
    signals = simulate_spectra(labels="ab", band=0.03)
    model = LinearSVM().fit(signals.values, signals.labels)
    X = StandardScaler().fit_transform(signals.values)
    expected = SVC(kernel="linear", C=model.C_).fit(X, signals.labels).decision_function(X)
    np.testing.assert_allclose(model._compute_scores(signals.values)[:, 1], expected, atol=1e-5)
