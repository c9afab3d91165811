"""Checks that a prediction does not depend on a changed gain or baseline."""

import numpy as np

from baselines.ensemble import ViewBlend
from baselines.linear_model.lda import ShrinkageLDA
from sdp.exceptions import InputError
from sdp.preprocessing.derivatives import get_uneven_positions
from sdp.signals import SignalSet
from sdp.task import Task, encode_y
from training.postprocessing.conformal import compute_conformal_quantile

_NEIGHBOR_COUNT = 3
_QUANTILE, _LIMIT_FACTOR = 0.9, 3.0
# For gain, offset and the negative fraction. Normalized data have deviations of rounding size.
_MIN_LIMITS = (1e-3, 1e-3, 0.02)
# Percentages in place of fractions are rejected however much the references vary.
_MAX_LOG_GAIN = np.log(8)
_MIN_PERCENT_RATIO, _MAX_PERCENT_RATIO = 20, 500
# Such scans also exceed the references' range of sizes by this factor.
_PERCENT_MARGIN = 3
_INVARIANT_VIEWS = ("d1+snv", "d2+local", "snv+smooth")
_MIN_SHAPE_ODDS = 2.0
_MIN_SHAPE_PROBABILITY, _MIN_METHOD_PROBABILITY = 0.25, 0.1


class ScaleReferences:
    """The shapes and levels of the reference scans."""

    def __init__(self, references: np.ndarray) -> None:
        self._shapes, self._levels = _split_shape_and_level(references)

    def compute_deviations(
        self, values: np.ndarray, is_excluded: np.ndarray | bool = False
    ) -> np.ndarray:
        """Compare each scan's level with those of the references that are most like it in shape.

        Args:
            values: One row a scan.
            is_excluded: For each scan and reference, whether they are of one specimen.

        Returns:
            The smallest absolute differences in log gain, in offset over amplitude, and in the
            fraction of negative channels: one row a scan, NaN if it has no reference.
        """
        shapes, levels = _split_shape_and_level(values)
        correlations = np.where(is_excluded, -np.inf, shapes @ self._shapes.T)
        nearest = np.argsort(-correlations, axis=1)[:, :_NEIGHBOR_COUNT]
        differences = np.abs(levels[:, None] - self._levels[nearest])
        differences[np.isinf(np.take_along_axis(correlations, nearest, axis=1))] = np.nan
        return np.fmin.reduce(differences, axis=1)


def compute_scale_limits(
    deviations: np.ndarray, groups: np.ndarray, task: Task, is_waveform: bool
) -> np.ndarray:
    """Return the largest accepted value of each column, from out-of-fold ``deviations``.

    A waveform's amplitude is arbitrary, so it has no limits. In regression the amplitude may be
    proportional to the target, so only the references' own variation limits the gain.
    """
    if is_waveform:
        return np.full(len(_MIN_LIMITS), np.inf)
    quantiles = [compute_conformal_quantile(column, groups, _QUANTILE) for column in deviations.T]
    limits = np.maximum(_LIMIT_FACTOR * np.array(quantiles), _MIN_LIMITS)
    if task == Task.CLASSIFICATION:
        limits[0] = min(limits[0], _MAX_LOG_GAIN)
    return limits


def validate_percent_scale(values: np.ndarray, references: np.ndarray, source: str) -> None:
    """Raise if most scans are about 100 times, or a hundredth of, the size of the references."""
    sizes, reference_sizes = (np.linalg.norm(rows, axis=1) for rows in (values, references))
    ratios = sizes / np.median(reference_sizes)
    is_larger = (sizes > _PERCENT_MARGIN * reference_sizes.max()) & (ratios < _MAX_PERCENT_RATIO)
    is_smaller = (sizes < reference_sizes.min() / _PERCENT_MARGIN) & (
        ratios > 1 / _MAX_PERCENT_RATIO
    )
    for is_mismatched, stated, requested in (
        (is_larger & (ratios > _MIN_PERCENT_RATIO), "percent", "fraction"),
        (is_smaller & (ratios < 1 / _MIN_PERCENT_RATIO), "fraction", "percent"),
    ):
        if is_mismatched.sum() > len(values) / 2:
            raise InputError(
                f"{source} has values of {np.median(ratios):.3g} times the training scans', so its "
                f"scale seems to be {stated} and theirs {requested}. Convert it, as with "
                f"`y_unit='reflectance_{stated}'` and `to='reflectance_{requested}'`."
            )


def fit_shape_classifier(signals: SignalSet, seed: int | None) -> ViewBlend:
    """Return a classifier whose probabilities do not change with a scan's gain or offset."""
    classifier = ViewBlend(
        ShrinkageLDA(random_state=seed),
        _INVARIANT_VIEWS,
        channel_positions=get_uneven_positions(signals.axis),
    )
    classifier.fit(signals.values, encode_y(signals.y, signals.classes), signals.groups)
    classifier.out_of_fold_ = None
    return classifier


def find_shape_candidates(probabilities: np.ndarray, shape_probabilities: np.ndarray) -> np.ndarray:
    """Return a mask of the classes that the method may have rejected only for the scans' level.

    These are the best class by shape, if it is clearly more probable than the method's prediction,
    and any class that is probable by shape and that the method does not firmly exclude.
    """
    predicted = probabilities.argmax(axis=1, keepdims=True)
    support = np.take_along_axis(shape_probabilities, predicted, axis=1)
    is_best = shape_probabilities == shape_probabilities.max(axis=1, keepdims=True)
    is_preferred = is_best & (shape_probabilities >= _MIN_SHAPE_ODDS * support)
    is_plausible = shape_probabilities >= _MIN_SHAPE_PROBABILITY
    return is_preferred | (is_plausible & (probabilities >= _MIN_METHOD_PROBABILITY))


def _split_shape_and_level(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means = values.mean(axis=1, dtype=float)
    amplitudes = np.maximum(values.std(axis=1, dtype=float), np.finfo(np.float32).tiny)
    shapes = (values - means[:, None]) / amplitudes[:, None]
    return shapes, np.c_[np.log(amplitudes), means / amplitudes, np.mean(values < 0, axis=1)]
