"""Conformal candidate sets and prediction intervals, with specimens as the exchangeable units."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from baselines.metrics import fit_temperature
from sdp.grouping import compute_group_weights
from sdp.records import register_record
from training.postprocessing.selection import compute_extrapolation_factor, compute_min_confidence

DEFAULT_LEVEL = 0.95
# However rarely the method errs, a class with this probability is a candidate.
_MAX_PROBABILITY_THRESHOLD = 0.25
# At a power of 1, the confidences with two specimens a class exceed the accuracy on average.
_EXTRAPOLATION_POWER = 2 / 3


@register_record
@dataclass(frozen=True)
class ConformalClassifier:
    """Temperature scaling, and the thresholds of an identification and of a candidate set.

    Attributes:
        inverse_temperature: The factor on the log probabilities of out-of-fold predictions.
        min_probability: The lowest probability of a candidate, at that temperature.
        extrapolation_factor: The further factor for the final model, which has more specimens.
        min_confidence: The probability from which the best class is the only candidate. Below it
            there are at least two. If it is None, ``min_probability`` alone decides.
    """

    inverse_temperature: float
    min_probability: float
    extrapolation_factor: float
    min_confidence: float | None

    @classmethod
    def conformalize(
        cls, scores: np.ndarray, y: np.ndarray, groups: np.ndarray, level: float
    ) -> Self:
        """Calibrate on out-of-fold log probabilities and class indices. NaN rows are ignored."""
        inverse_temperature = fit_temperature(scores, y).inverse_temperature
        probabilities = softmax(inverse_temperature * scores, axis=1)
        confidences, is_error = probabilities.max(axis=1), probabilities.argmax(axis=1) != y
        min_confidence = compute_min_confidence(confidences, is_error, groups, level)
        # A wrong identification misses the true class at any threshold, and counts as such.
        is_missed = is_error & (confidences >= min_confidence)
        true_probabilities = np.where(is_missed, 0, probabilities[np.arange(len(y)), y])
        threshold = -compute_conformal_quantile(-true_probabilities, groups, level)
        return cls(
            inverse_temperature,
            min(max(threshold, 0), _MAX_PROBABILITY_THRESHOLD),
            compute_extrapolation_factor(y, groups, ~np.isnan(confidences)) ** _EXTRAPOLATION_POWER,
            min_confidence,
        )

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        """Return the calibrated probabilities for log probabilities ``scores``."""
        return softmax(self.extrapolation_factor * self.inverse_temperature * scores, axis=1)

    def predict_set(self, scores: np.ndarray) -> np.ndarray:
        """Return a mask of each row's candidates, which include its most probable class."""
        ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
        is_candidate = softmax(self.inverse_temperature * scores, axis=1) >= self.min_probability
        if self.min_confidence is None:
            return is_candidate | (ranks == 0)
        is_confident = self.predict_proba(scores).max(axis=1, keepdims=True) >= self.min_confidence
        return np.where(is_confident, ranks == 0, is_candidate | (ranks <= 1))

    def widen(self, other: Self) -> Self:
        """Return a predictor that is as conservative as both this one and ``other``.

        After a poor calibration transfer, this one's ``min_confidence`` rests on very few confident
        pairs. An identification must therefore also leave every other class below its
        ``min_probability``, which all pairs determine.
        """
        min_confidence = None
        if self.min_confidence is not None and other.min_confidence is not None:
            min_confidence = max(
                self.min_confidence, other.min_confidence, 1 - self.min_probability
            )
        return type(self)(
            min(self.inverse_temperature, other.inverse_temperature),
            min(self.min_probability, other.min_probability),
            min(self.extrapolation_factor, other.extrapolation_factor),
            min_confidence,
        )


@register_record
@dataclass(frozen=True)
class ConformalRegressor:
    """A prediction interval of constant width.

    Attributes:
        half_width: The distance from the prediction to each end of the interval.
    """

    half_width: float

    @classmethod
    def conformalize(
        cls, scores: np.ndarray, y: np.ndarray, groups: np.ndarray, level: float
    ) -> Self:
        """Calibrate on one column of out-of-fold predictions. NaN rows are ignored."""
        return cls(compute_conformal_quantile(np.abs(scores[:, 0] - y), groups, level))

    def widen(self, other: Self) -> Self:
        """Return the predictor with the wider interval."""
        return type(self)(max(self.half_width, other.half_width))


def compute_conformal_quantile(errors: np.ndarray, groups: np.ndarray, level: float) -> float:
    """Return the bound that a new specimen's error stays within with probability ``level``.

    Scans of one specimen have correlated errors, so each specimen has a total weight of 1. With too
    few specimens the result is the largest error, and with no finite error it is infinite.
    """
    is_finite = np.isfinite(errors)
    if not is_finite.any():
        return math.inf
    errors = errors[is_finite]
    weights = compute_group_weights(groups[is_finite])
    order = np.argsort(errors)
    cumulative_weights = np.cumsum(weights[order])
    index = int(np.searchsorted(cumulative_weights, level * (round(weights.sum()) + 1) - 1e-9))
    return float(errors[order][min(index, len(order) - 1)])


def count_required_specimens(level: float) -> int:
    """Return the fewest held-out specimens that guarantee a coverage of ``level``."""
    return math.ceil(level / (1 - level) - 1e-9)
