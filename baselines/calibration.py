"""Probability calibration with heavy tails.

A few atypical scans can be wrong by a very large margin. To bound their loss, temperature scaling
lowers the confidence of every scan. Here a class's probability falls as a power of its margin, as
under Student's t distribution, so that those scans cost little and typical ones stay confident.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from baselines.metrics import compute_log_probabilities, fit_temperature
from sdp.records import register_record

# In units of the median margin of the second class. The first is the default, and the largest is
# nearly temperature scaling.
_RELATIVE_MARGIN_SCALES = (0.3, 0.1, 1.0, 3.0, 30.0)
# Few rows determine the scale poorly, so any other must raise the log likelihood by this much.
_MIN_LOG_LIKELIHOOD_GAIN = 3.0


@register_record
@dataclass(frozen=True)
class TailCalibration:
    """Gives each class a probability proportional to ``(1 + margin / margin_scale) ** -exponent``.

    A class's margin is the logarithm of the highest probability over its own, so the order of the
    classes is kept.
    """

    margin_scale: float
    exponent: float

    def transform(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the calibrated probabilities of each row."""
        scores = -np.log1p(_compute_margins(probabilities) / self.margin_scale)
        return softmax(self.exponent * scores, axis=1)


def fit_tail_calibration(probabilities: np.ndarray, y: np.ndarray) -> TailCalibration:
    """Fit a calibration to the class indices ``y``, by maximum likelihood.

    Rows of NaN, which no fold held out, are ignored. At least one row must have probabilities.
    """
    margins = _compute_margins(probabilities)
    median_margin = float(np.nanmedian(np.sort(margins, axis=1)[:, 1])) or 1.0
    scales = [factor * median_margin for factor in _RELATIVE_MARGIN_SCALES]
    fits = [fit_temperature(-np.log1p(margins / scale), y) for scale in scales]
    row_count = np.count_nonzero(~np.isnan(margins[:, 0]))
    losses = row_count * np.array([fit.loss for fit in fits])
    losses[1:] += _MIN_LOG_LIKELIHOOD_GAIN
    index = int(losses.argmin())
    return TailCalibration(scales[index], fits[index].inverse_temperature)


def _compute_margins(probabilities: np.ndarray) -> np.ndarray:
    scores = compute_log_probabilities(probabilities)
    return scores.max(axis=1, keepdims=True) - scores
