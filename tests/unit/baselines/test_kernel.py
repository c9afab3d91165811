import numpy as np
import pytest

from baselines import KernelClassifier, ShrinkageLDA


@pytest.fixture
def concentric_classes():
    X = np.random.default_rng(0).normal(size=(600, 2))
    return X, np.hypot(*X.T) > 1.2


@pytest.fixture
def subsampled_model(concentric_classes, monkeypatch):
    X, y = concentric_classes
    monkeypatch.setattr(KernelClassifier, "_max_row_count", 150)
    return KernelClassifier().fit(X[:300], y[:300])


def test_kernel_classifier_separates_concentric_classes(concentric_classes, subsampled_model):
    X, y = concentric_classes
    assert subsampled_model.score(X[300:], y[300:]) > 0.93
    assert ShrinkageLDA().fit(X, y).score(X, y) < 0.7


def test_kernel_classifier_subsamples_above_max_row_count(subsampled_model):
    assert len(subsampled_model.vectors_) == 150
    assert np.isfinite(subsampled_model.out_of_fold_[:, 0]).sum() == 150
    assert "sample of 150" in subsampled_model.notes_[0]


def test_nystroem_model_learns_from_all_rows_like_the_exact_model(concentric_classes, monkeypatch):
    X, y = concentric_classes
    exact = KernelClassifier().fit(X[:300], y[:300])
    monkeypatch.setattr("baselines.kernel._MAX_EXACT_ROW_COUNT", 100)
    monkeypatch.setattr("baselines.kernel._LANDMARK_COUNT", 80)
    model = KernelClassifier().fit(X[:300], y[:300])
    assert len(model.vectors_) == 80
    assert np.isfinite(model.out_of_fold_).all()
    assert np.mean(model.predict(X[300:]) == exact.predict(X[300:])) > 0.97
