"""Specimens whose label or target is contradicted by their out-of-fold predictions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sdp.records import register_record
from sdp.signals import SignalSet
from sdp.task import Task
from training.postprocessing.scores import average_by_specimen

_MIN_CONFIDENCE = 0.7
_MIN_ODDS = 8
_MIN_DEVIATIONS = 4
# Converts a median absolute error to the standard deviation of a normal distribution.
_MAD_FACTOR = 1.4826


@register_record
@dataclass(frozen=True)
class LabelIssue:
    """A specimen that is probably mislabelled.

    Attributes:
        specimen: Its id.
        stated: Its label or target.
        predicted: Its out-of-fold prediction.
        score: The confidence of that prediction, or its error in robust standard deviations.
    """

    specimen: str
    stated: str | float
    predicted: str | float
    score: float


def find_label_issues(signals: SignalSet, scores: np.ndarray) -> list[LabelIssue]:
    """Return the issues, strongest first, from out-of-fold raw ``scores``. NaN rows are ignored."""
    indices, scores = average_by_specimen(signals, scores)
    if not len(indices):
        return []
    stated = signals.y[indices]
    if signals.task == Task.REGRESSION:
        predicted = scores[:, 0]
        errors = np.abs(predicted - stated)
        strengths = errors / (_MAD_FACTOR * np.median(errors) or np.inf)
        is_issue = strengths > _MIN_DEVIATIONS
    else:
        classes, probabilities = np.unique(signals.y), softmax(scores, axis=1)
        predicted = classes[probabilities.argmax(axis=1)]
        strengths = probabilities.max(axis=1)
        support = probabilities[np.arange(len(stated)), np.searchsorted(classes, stated)]
        is_issue = (strengths >= _MIN_CONFIDENCE) & (strengths >= _MIN_ODDS * support)
    columns = signals.specimen_names[indices], stated, predicted, strengths
    issues = map(LabelIssue, *(column[is_issue].tolist() for column in columns), strict=True)
    return sorted(issues, key=lambda issue: -issue.score)
