"""One SVM fit on a precomputed kernel matrix.

This calls scikit-learn's libsvm binding directly. On a few hundred rows the validation in
``SVC.fit`` takes as long as the fit, and holds the GIL.
"""

from functools import cache

import numpy as np

from sdp.task import Task

_LIBSVM_TYPES = {Task.CLASSIFICATION: 0, Task.REGRESSION: 3}
# These bound the time that a large C takes on inseparable rows.
_MIN_ITERATION_LIMIT = 5000
_ITERATIONS_PER_ROW = 50


def solve_svm(
    kernel: np.ndarray, y: np.ndarray, task: Task, C: float, epsilon: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return ``weights`` and ``intercepts`` of the decisions ``kernel @ weights + intercepts``.

    Regression has one column. Classification has a column for each pair of classes, in the order
    of ``numpy.triu_indices``, which is positive for the pair's first class.
    """
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    support, _, _, duals, intercepts, *_ = _libsvm.fit(
        kernel,
        y.astype(float),
        svm_type=_LIBSVM_TYPES[task],
        kernel="precomputed",
        C=C,
        epsilon=epsilon,
        max_iter=max(_MIN_ITERATION_LIMIT, _ITERATIONS_PER_ROW * len(y)),
    )
    columns = 0 if task == Task.REGRESSION else _get_pair_columns(len(duals) + 1)[y[support]]
    weights = np.zeros((len(y), len(intercepts)))
    weights[support[:, None], columns] = duals.T
    return weights, intercepts


def compute_class_scores(decisions: np.ndarray, class_count: int) -> np.ndarray:
    """Return each class's lowest pairwise margin. A class that wins every pair scores highest."""
    signs = np.where(np.arange(class_count - 1) >= np.arange(class_count)[:, None], 1.0, -1.0)
    return (decisions[:, _get_pair_columns(class_count)] * signs).min(axis=2)


@cache
def _get_pair_columns(class_count: int) -> np.ndarray:
    """Return, for each class, the decision columns of its pairs with the other classes."""
    columns = np.zeros((class_count, class_count), dtype=int)
    columns[np.triu_indices(class_count, 1)] = np.arange(class_count * (class_count - 1) // 2)
    is_off_diagonal = ~np.eye(class_count, dtype=bool)
    return (columns + columns.T)[is_off_diagonal].reshape(class_count, class_count - 1)
