"""The thresholds that turn scores and diagnostics into verdicts."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sdp.records import register_record
from training.postprocessing.conformal import compute_conformal_quantile
from training.postprocessing.diagnostics import Diagnostics
from training.postprocessing.verdicts import Reason

# The fraction of known scans that are rejected, which is the cost of novelty detection.
_KNOWN_REJECTION_RATE = 0.1
# Noise and other materials are many times as far from the references as known scans are.
_DISTANCE_FACTOR = 3.0


@register_record
@dataclass(frozen=True, eq=False)
class Thresholds:
    """The calibration for predictions that each average about ``scan_count`` scans.

    Attributes:
        scan_count: The median number of scans in a calibration unit.
        specimen_count: The number of specimens with out-of-fold scores.
        conformal: A ``ConformalClassifier`` or a ``ConformalRegressor``.
        max_neighbor_distance: The limit of ``Diagnostics.neighbor_distances``.
        max_nonconformity: The limit of ``Diagnostics.nonconformities``.
        max_scale_deviations: The limit of each column of ``Diagnostics.scale_deviations``.
        min_claim_margins: For each class, the margin below which a claim is contradicted.
    """

    scan_count: float
    specimen_count: int
    conformal: Any
    max_neighbor_distance: float
    max_nonconformity: float
    max_scale_deviations: np.ndarray
    min_claim_margins: np.ndarray

    def find_reasons(self, diagnostics: Diagnostics) -> np.ndarray:
        """Return why each row is unknown, or an empty string. NaN diagnostics fail."""
        is_conforming = diagnostics.nonconformities <= self.max_nonconformity
        return np.select(
            [~self._is_on_scale(diagnostics), ~(self._is_near(diagnostics) & is_conforming)],
            [Reason.SCALE_MISMATCH.value, Reason.OUT_OF_DISTRIBUTION.value],
            "",
        )

    def find_comparable_rows(self, diagnostics: Diagnostics) -> np.ndarray:
        """Return a mask of the rows whose scores are not an extrapolation from the references."""
        return self._is_on_scale(diagnostics) & self._is_near(diagnostics)

    def widen(self, other: Self) -> Self:
        """Return thresholds that are as wide as both these and ``other``."""
        return replace(
            self,
            conformal=self.conformal.widen(other.conformal),
            max_neighbor_distance=max(self.max_neighbor_distance, other.max_neighbor_distance),
            max_nonconformity=max(self.max_nonconformity, other.max_nonconformity),
            max_scale_deviations=np.maximum(self.max_scale_deviations, other.max_scale_deviations),
            min_claim_margins=np.minimum(self.min_claim_margins, other.min_claim_margins),
        )

    def _is_near(self, diagnostics: Diagnostics) -> np.ndarray:
        return diagnostics.neighbor_distances <= self.max_neighbor_distance

    def _is_on_scale(self, diagnostics: Diagnostics) -> np.ndarray:
        return (diagnostics.scale_deviations <= self.max_scale_deviations).all(axis=1)


def compute_novelty_limits(
    diagnostics: Diagnostics, groups: np.ndarray, extrapolation_factor: float
) -> tuple[float, float]:
    """Return the limits of the neighbor distance and the nonconformity, from out-of-fold rows.

    Those rows fit their class less well than new scans will, so the fraction of them that is to
    exceed the second limit is multiplied by ``extrapolation_factor``.
    """
    distance = compute_conformal_quantile(
        diagnostics.neighbor_distances, groups, 1 - _KNOWN_REJECTION_RATE
    )
    nonconformity = compute_conformal_quantile(
        diagnostics.nonconformities, groups, 1 - extrapolation_factor * _KNOWN_REJECTION_RATE
    )
    return distance + math.log(_DISTANCE_FACTOR), nonconformity
