"""Verdicts on predicted targets."""

from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np
import pandas as pd

from sdp.records import register_record
from sdp.task import Task
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.conformal import ConformalRegressor
from training.postprocessing.diagnostics import Diagnostics
from training.postprocessing.thresholds import Thresholds
from training.postprocessing.verdicts import Reason, Verdict

# As a fraction of the range of the training targets.
_MAX_EXTRAPOLATION = 0.2


@register_record
@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionCalibrator(Calibrator):
    """Gives prediction intervals, and rejects predictions far outside the training targets.

    Attributes:
        target_range: The lowest and the highest training target.
    """

    task: ClassVar[Task] = Task.REGRESSION
    target_range: tuple[float, float]

    @override
    def encode_y(self, y: np.ndarray) -> np.ndarray:
        return y

    @override
    def assign_verdicts(
        self,
        scores: np.ndarray,
        diagnostics: Diagnostics,
        thresholds: Thresholds,
        required_candidates: np.ndarray | bool = False,
    ) -> pd.DataFrame:
        predictions = scores[:, 0]
        half_width = thresholds.conformal.half_width if self.specimen_count else np.nan
        # The errors were measured inside the range of the targets, and say little beyond it.
        low, high = self.target_range
        tolerance = np.fmax(half_width, _MAX_EXTRAPOLATION * (high - low))
        is_in_range = (low - tolerance <= predictions) & (predictions <= high + tolerance)
        reasons = thresholds.find_reasons(diagnostics)
        reasons = np.where((reasons == "") & ~is_in_range, Reason.OUT_OF_RANGE.value, reasons)
        verdict = Verdict.IDENTIFIED if self.specimen_count else Verdict.AMBIGUOUS
        return pd.DataFrame(
            {
                "prediction": predictions,
                "confidence": np.nan,
                "verdict": np.where(reasons == "", verdict.value, Verdict.UNKNOWN.value),
                "low": predictions - half_width,
                "high": predictions + half_width,
                "reason": reasons,
            }
        )

    @override
    def _conformalize(
        self, scores: np.ndarray, y: np.ndarray, groups: np.ndarray
    ) -> tuple[ConformalRegressor, np.ndarray]:
        return ConformalRegressor.conformalize(scores, y, groups, self.level), np.empty(0)

    @override
    def _compute_metric(self, scores: np.ndarray, y: np.ndarray) -> float:
        return float(np.sqrt(np.mean((scores[:, 0] - y) ** 2)))
