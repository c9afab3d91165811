"""The binary tree of two-class SVMs."""

from typing import ClassVar, override

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.base import clone

from baselines.base import Classifier
from baselines.svm.rbf import SVMClassifier
from sdp.constraints import Constraints
from sdp.preprocessing.scale_factors import compute_deviations


class TreeSVM(Classifier):
    """K - 1 SVMs, each between the two most separable groups of the classes that reach its node.

    The separability of two classes is the distance of their means over the sum of their radii. The
    tree is its average-linkage clustering. The estimator has no ``out_of_fold_`` predictions.

    Args:
        svm: The model of a node. By default each node tunes its own C and gamma.

    Attributes:
        branches_: A row for each node, root first, with -1 or 1 for the side of each class, and 0
            for the classes that do not reach the node.
        nodes_: The fitted SVM of each node.
    """

    _parameter_constraints: ClassVar[Constraints] = {"svm": [Classifier, None]}
    branches_: np.ndarray
    nodes_: list[SVMClassifier]

    def __init__(self, svm: SVMClassifier | None = None) -> None:
        self.svm = svm

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self.branches_ = _cluster_classes(X / compute_deviations(X), y)
        self.nodes_ = []
        self.cv_loss_ = 0.0
        for sides in self.branches_:
            rows = sides[y] != 0
            node = clone(self.svm or SVMClassifier()).fit(X[rows], sides[y[rows]], groups[rows])
            self.nodes_.append(node)
            self.cv_loss_ += node.cv_loss_ * rows.mean()
        self.inverse_temperature_ = 1.0
        self.out_of_fold_ = None

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        """Return each class's lowest margin on its path, which only the tree's leaf has above 0."""
        margins = np.column_stack(
            [node.inverse_temperature_ * node._compute_scores(X)[:, 1] for node in self.nodes_]
        )
        signed_margins = margins[:, :, None] * self.branches_
        return np.where(self.branches_ != 0, signed_margins, np.inf).min(axis=1)


def _cluster_classes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    class_count = y.max() + 1
    means = np.array([X[y == class_id].mean(axis=0) for class_id in range(class_count)])
    radii = np.sqrt([X[y == class_id].var(axis=0).sum() for class_id in range(class_count)])
    first, second = np.triu_indices(class_count, 1)
    merges = linkage(pdist(means) / (radii[first] + radii[second] + 1e-9), "average")
    members = list(np.eye(class_count, dtype=int))
    branches = []
    for left, right in merges[:, :2].astype(int):
        members.append(members[left] + members[right])
        branches.append(members[right] - members[left])
    return np.array(branches[::-1])
