import numpy as np
import pytest
from sklearn.svm import SVC, _libsvm

from baselines import SVMClassifier, SVMRegressor
from baselines.svm import solver
from sdp.task import Task


def test_pairwise_decisions_match_svc():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6))
    y = rng.integers(5, size=80)
    weights, intercepts = solver.solve_svm(X @ X.T, y, Task.CLASSIFICATION, C=0.5)
    reference = SVC(kernel="linear", C=0.5, decision_function_shape="ovo").fit(X, y)
    expected = reference.decision_function(X)
    np.testing.assert_allclose(X @ X.T @ weights + intercepts, expected, atol=1e-6)


@pytest.mark.parametrize("estimator_class", [SVMClassifier, SVMRegressor])
def test_solver_stops_at_the_iteration_limit_on_inseparable_rows(estimator_class, monkeypatch):
    iteration_counts = []
    original_fit = _libsvm.fit

    def record_iteration_count(*args, **kwargs):
        result = original_fit(*args, **kwargs)
        iteration_counts.append(result[-1].max())
        return result

    monkeypatch.setattr(_libsvm, "fit", record_iteration_count)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2))
    y = rng.integers(2, size=100)
    model = estimator_class(C=(1e12, 1e12), gamma=(0.01, 0.01)).fit(X, y)
    assert max(iteration_counts) == 5000
    assert np.isfinite(model.predict(X)).all()
