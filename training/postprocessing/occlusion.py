"""Attribution of any method's prediction to bands of the axis, by occlusion."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from sdp.base import get_task
from sdp.pipeline import Chain
from sdp.signals import SignalSet
from sdp.task import Task
from training.postprocessing.scores import compute_raw_scores

_MAX_INTERVAL_COUNT = 48


def make_bands(channel_count: int) -> np.ndarray:
    """Return the first and the last channel of each band. Adjacent bands overlap by half."""
    interval_count = max(2, min(_MAX_INTERVAL_COUNT, channel_count // 3))
    edges = np.linspace(0, channel_count - 1, interval_count + 1).round().astype(int)
    return np.c_[edges[:-2], edges[2:]]


def occlude_bands(scan: np.ndarray, baseline: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Return ``scan`` with the shape of ``baseline`` in ``bands``, continuous at their ends."""
    residual = scan - baseline
    for first, last in bands:
        residual[first : last + 1] = np.linspace(residual[first], residual[last], last - first + 1)
    return baseline + residual


def compute_band_effects(
    chain: Chain, scan: SignalSet, baseline: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bands of one scan, and the effect of occluding each.

    The effect is the decrease in the predicted class's log odds, or the absolute change in the
    predicted target.
    """
    bands, values = make_bands(len(baseline)), scan.values[0]
    rows = np.array([values, *(occlude_bands(values, baseline, band[None]) for band in bands)])
    copies = scan.take(np.zeros(len(rows), dtype=int))
    scores = compute_raw_scores(chain, replace(copies, values=rows))
    if get_task(chain) == Task.REGRESSION:
        return bands, np.abs(scores[1:, 0] - scores[0, 0])
    log_odds = compute_log_odds(scores, int(scores[0].argmax()))
    return bands, log_odds[0] - log_odds[1:]


def compute_log_odds(scores: np.ndarray, class_id: int) -> np.ndarray:
    """Return each row's log odds of one class against all others."""
    return scores[:, class_id] - logsumexp(np.delete(scores, class_id, axis=1), axis=1)


def select_strongest_bands(effects: np.ndarray, count: int) -> list[int]:
    """Return the indices of up to ``count`` disjoint bands with the largest positive effects."""
    selected: list[int] = []
    for band in np.argsort(-effects, kind="stable"):
        if effects[band] > 0 and all(abs(band - other) > 1 for other in selected):
            selected.append(int(band))
    return selected[:count]
