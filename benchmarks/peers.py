"""The peers of accuracy.py: tuned scikit-learn models, and aeon's MiniRocket.

Each tuned peer selects its hyperparameters and one of four preprocessings by grouped 4-fold
cross-validation. LDA and PLS first project the spectra onto the span of the training rows, which is
lossless and saves most of their time.
"""

from itertools import product

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from sdp import View
from sdp.model_selection import make_inner_folds
from sdp.task import Task

VIEWS = ("raw", "snv", "snv+d1", "snv+d2")
MAX_COMPONENT_COUNT = 30


def predict_lda_grid(X, y, X_test, task):
    """Return the predictions of LDA for each shrinkage."""
    X, X_test = project_onto_span(X, X_test)
    return [
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(X, y).predict(X_test)
        for shrinkage in (0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-5)
    ]


def predict_pls_grid(X, y, X_test, task):
    """Return the predictions of PLS or PLS-DA for each component count."""
    X, X_test = project_onto_span(X, X_test)
    Y = y[:, None] if task == Task.REGRESSION else np.eye(y.max() + 1)[y]
    component_count = min(MAX_COMPONENT_COUNT, len(X) - 2, X.shape[1])
    model = PLSRegression(component_count, scale=False, max_iter=50).fit(X, Y)
    latent_scores = (X_test - X.mean(axis=0)) @ model.x_rotations_
    contributions = latent_scores.T[:, :, None] * model.y_loadings_.T[:, None]
    scores = Y.mean(axis=0) + np.cumsum(contributions, axis=0)
    scores = scores[np.minimum(np.arange(MAX_COMPONENT_COUNT), len(scores) - 1)]
    return scores[..., 0] if task == Task.REGRESSION else scores.argmax(axis=2)


def predict_svm_grid(X, y, X_test, task):
    """Return the predictions of an RBF SVM or SVR for each C and gamma."""
    scaler = StandardScaler().fit(X)
    X = scaler.transform(X)
    train_distances = euclidean_distances(X, X, squared=True) / X.shape[1]
    test_distances = euclidean_distances(scaler.transform(X_test), X, squared=True) / X.shape[1]
    if task == Task.REGRESSION:
        model = SVR(kernel="precomputed", epsilon=0.02)
        mean = y.mean()
        scale = y.std()
        y = (y - mean) / scale
    else:
        model = SVC(kernel="precomputed")
        mean = 0
        scale = 1
    predictions = []
    for C, gamma in product((1, 10, 100, 1e3, 1e4), (1e-3, 1e-2, 0.1, 1)):
        model.set_params(C=C, max_iter=100_000).fit(np.exp(-gamma * train_distances), y)
        predictions.append(model.predict(np.exp(-gamma * test_distances)) * scale + mean)
    return predictions


def project_onto_span(X, X_test):
    """Return both matrices in the principal axes of ``X``, with a mean variance of 1."""
    pca = PCA(svd_solver="full").fit(X)
    scale = np.sqrt(pca.explained_variance_.mean())
    return pca.transform(X) / scale, pca.transform(X_test) / scale


class TunedPeer(BaseEstimator):
    """Selects a view and a point of a hyperparameter grid by grouped cross-validation.

    Args:
        predict_grid: Maps ``(X, y, X_test, task)`` to the predictions of each grid point.
        task: Classification or regression.
    """

    def __init__(self, predict_grid, task):
        self.predict_grid = predict_grid
        self.task = task

    def fit(self, X, y, groups):
        """Select the view and the grid point, and keep the training rows."""
        if self.task == Task.CLASSIFICATION:
            self.classes_, y = np.unique(y, return_inverse=True)
        losses = [self._cross_validate(View(name).fit_transform(X), y, groups) for name in VIEWS]
        view_index, self.best_index_ = np.unravel_index(np.argmin(losses), np.shape(losses))
        self.view_ = View(VIEWS[view_index]).fit(X)
        self.X_ = self.view_.transform(X)
        self.y_ = y
        return self

    def predict(self, X):
        """Return the predictions of the selected grid point, fitted on all training rows."""
        grid = self.predict_grid(self.X_, self.y_, self.view_.transform(X), self.task)
        predictions = grid[self.best_index_]
        return predictions if self.task == Task.REGRESSION else self.classes_[predictions]

    def _cross_validate(self, X, y, groups):
        losses = 0
        for train, validation in make_inner_folds(y, groups, self.task, seed=0, fold_count=4):
            grid = self.predict_grid(X[train], y[train], X[validation], self.task)
            errors = np.array(grid) - y[validation]
            losses += (errors**2 if self.task == Task.REGRESSION else errors != 0).sum(axis=1)
        return losses


class MiniRocket(BaseEstimator):
    """The default MiniRocket classifier of aeon, on SNV."""

    def fit(self, X, y, groups):
        """Fit the classifier. It has no use for ``groups``."""
        from aeon.classification.convolution_based import MiniRocketClassifier

        self.view_ = View("snv").fit(X)
        self.model_ = MiniRocketClassifier(random_state=0).fit(self.view_.transform(X), y)
        return self

    def predict(self, X):
        """Return the class of each row."""
        return self.model_.predict(self.view_.transform(X))


GRIDS = {"peer lda": predict_lda_grid, "peer pls": predict_pls_grid, "peer svm": predict_svm_grid}
PEER_NAMES = (*GRIDS, "MiniRocket")


def build_peer(name, task):
    """Return the unfitted peer ``name``, which is one of ``PEER_NAMES``."""
    return TunedPeer(GRIDS[name], task) if name in GRIDS else MiniRocket()
