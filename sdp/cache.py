"""The interface of the cache from which an interrupted run resumes."""

from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator

from sdp.base import select_requested_metadata


class Cache(Protocol):
    """Finished work, keyed by all of its inputs.

    An estimator receives it by requesting the ``cache`` argument of ``fit``.
    """

    def get_path(self, *inputs: Any) -> Path:
        """Return the path of the entry for ``inputs``."""

    def load(self, path: Path) -> Any:
        """Return the entry at ``path``, or None if there is none."""

    def save(self, path: Path, value: Any, seconds: float) -> None:
        """Store ``value``, which took ``seconds`` to compute, if it is worth reusing."""


def fit_with_cache[E: BaseEstimator](
    estimator: E, X: np.ndarray, y: np.ndarray, cache: Cache | None, **metadata: Any
) -> E:
    """Return ``estimator`` fitted, or its copy from ``cache`` if the same fit ran before."""
    if cache is None:
        return estimator.fit(X, y, **metadata)
    path = cache.get_path(estimator, X, y, metadata)
    fitted = cache.load(path)
    if fitted is None:
        start_time = perf_counter()
        metadata |= select_requested_metadata(estimator, "fit", {"cache": cache})
        fitted = estimator.fit(X, y, **metadata)
        cache.save(path, fitted, perf_counter() - start_time)
    return fitted
