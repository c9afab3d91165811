"""Iteratively reweighted ridge models, which concentrate on informative bands."""

from typing import ClassVar, override

import numpy as np
from scipy.ndimage import gaussian_filter1d

from baselines.base import Classifier, Regressor
from baselines.linear_model.base import LinearPathModel
from baselines.linear_model.ridge import PENALTIES, RegularizationPath, fit_linear_path
from baselines.metrics import select_candidate
from sdp.constraints import NON_NEGATIVE_INTEGER, SEED, Constraints
from sdp.model_selection import Folds
from sdp.preprocessing.scale_factors import compute_pareto_scales

# The width over which coefficients are smoothed, as a fraction of the channels.
_BAND_FRACTION = 0.01


class BaseFocused(LinearPathModel):
    """Fits a ridge model, scales each band by its coefficients, and fits again.

    Channels start Pareto-scaled. The number of refits and the penalty are cross-validated.

    Args:
        refits: The largest number of refits to try.
        random_state: Seed of the inner folds.

    Attributes:
        reweighting_penalty_: The penalty of the models whose coefficients scale the bands. It is
            the best one without refits.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "refits": [NON_NEGATIVE_INTEGER],
        "random_state": SEED,
    }
    _max_row_count = 4000
    reweighting_penalty_: float

    def __init__(self, refits: int = 2, random_state: int | None = 0) -> None:
        self.refits = refits
        self.random_state = random_state

    @override
    def _list_candidates(self, X: np.ndarray, y: np.ndarray, folds: Folds) -> np.ndarray:
        refit_counts = range(self.refits + 1 if folds else 1)
        return np.array([(count, penalty) for count in refit_counts for penalty in PENALTIES])

    @override
    def _describe_candidate(self, candidate: np.ndarray) -> dict[str, float]:
        return {"refits": int(candidate[0]), "penalty": float(candidate[1])}

    @override
    def _score_candidates(
        self, X: np.ndarray, y: np.ndarray, folds: Folds, candidates: np.ndarray
    ) -> np.ndarray:
        unweighted, reweighted = np.split(candidates, [len(PENALTIES)])
        self.reweighting_penalty_ = 1.0
        scores = super()._score_candidates(X, y, folds, unweighted)
        index, _ = select_candidate(scores, y, self.task)
        self.reweighting_penalty_ = float(PENALTIES[index])
        if not len(reweighted):
            return scores
        return np.vstack([scores, super()._score_candidates(X, y, folds, reweighted)])

    @override
    def _fit_path(self, X: np.ndarray, y: np.ndarray, candidates: np.ndarray) -> RegularizationPath:
        mean = X.mean(axis=0)
        factors = 1 / compute_pareto_scales(X)
        X = X - mean
        refit_counts, penalties = candidates.T
        weights, intercepts = [], []
        for count in range(int(refit_counts.max()) + 1):
            path_penalties = np.r_[self.reweighting_penalty_, penalties[refit_counts == count]]
            path = fit_linear_path(X * factors, y, self.task, path_penalties)
            weights.append(path.weights[1:] * factors[:, None])
            intercepts.append(path.intercepts[1:])
            factors = factors * _compute_band_factors(path.weights[0])
        all_weights = np.concatenate(weights)
        all_intercepts = np.concatenate(intercepts) - mean[None] @ all_weights
        return RegularizationPath(all_weights, all_intercepts)


class FocusedClassifier(Classifier, BaseFocused):
    """Regularised LDA, refitted with each band scaled by its coefficients."""


class FocusedRegressor(Regressor, BaseFocused):
    """Ridge regression, refitted with each band scaled by its coefficients."""


def _compute_band_factors(weights: np.ndarray) -> np.ndarray:
    power = weights.var(axis=1) if weights.shape[1] > 1 else weights[:, 0] ** 2
    factors = np.sqrt(gaussian_filter1d(power, _BAND_FRACTION * len(power)))
    return factors / (factors.mean() or 1.0)
