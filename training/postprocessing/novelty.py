"""Out-of-distribution detection, independent of the method that predicts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from baselines.linalg import compute_squared_distances
from baselines.linear_model.ridge import fit_linear_path
from baselines.metrics import encode_as_columns
from baselines.views import make_view
from sdp.model_selection import Folds, is_large_dataset, make_inner_folds
from sdp.preprocessing.derivatives import get_uneven_positions
from sdp.preprocessing.scale_factors import compute_deviations
from sdp.preprocessing.view import View
from sdp.records import register_record
from sdp.signals import SignalSet
from sdp.task import Task, encode_y
from sdp.waveforms.view import WaveView

_SPECTRUM_VIEWS = ("log+d1", "log+broad-d2", "d1", "d1+snv", "d2+local")
_WAVEFORM_VIEWS = ("levels", "spectrum")
_SHRINKAGE = 0.03
# More folds than for tuning, so that out-of-fold scores are distributed nearly like new ones.
_FOLD_COUNT = 10
# The features: the distance to the nearest class, the negated margin between the best two classes,
# and the neighbor distance.
_FEATURE_WEIGHTS = np.array([1, 1, 0.25])
_MARGIN_FEATURE, _NEIGHBOR_FEATURE = 1, 2
# Margins vary less than this if the classes are well separated.
_STABLE_MARGIN_DEVIATION = 0.1
_MAX_THRESHOLD_OFFSET = 2.0


class NoveltyScores(NamedTuple):
    """Two scores of each scan, each averaged over several views.

    Attributes:
        neighbor_distances: The log distance to the nearest reference specimen. It detects noise and
            other materials.
        nonconformities: A standardised sum that adds the distance to the nearest class in the
            discriminant space, and a small margin of that class. It detects a related class, and is
            0 in regression.
    """

    neighbor_distances: np.ndarray
    nonconformities: np.ndarray


@register_record
@dataclass(frozen=True, eq=False)
class StandardizedView:
    """A fitted view, with the training mean and deviation of each of its channels."""

    view: View | WaveView
    mean: np.ndarray
    scale: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the standardised view of each row."""
        return (self.view.transform(X) - self.mean) / self.scale


@register_record
@dataclass(frozen=True, eq=False)
class DiscriminantSpace:
    """One view's LDA space, with one axis for each class so that the folds' spaces are aligned.

    Attributes:
        axes: The projection into the space.
        centroids: The class means in the space.
        precision: The inverse covariance of out-of-fold scans around their class's centroid.
        membership_weights: The regression of one-hot classes on positions in the space.
    """

    axes: np.ndarray
    centroids: np.ndarray
    precision: np.ndarray
    membership_weights: np.ndarray

    def score_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the log Mahalanobis distances and the memberships: (2, rows, classes)."""
        return self.score_offsets(_compute_offsets(rows, self.axes, self.centroids))

    def score_offsets(self, offsets: np.ndarray) -> np.ndarray:
        """Do the same from each row's offsets to the centroids: (rows, classes, axes)."""
        squared_distances = (offsets @ self.precision * offsets).sum(axis=2).clip(min=1e-12)
        memberships = offsets.mean(axis=1) @ self.membership_weights
        return np.array([np.log(squared_distances) / 2, memberships])


@register_record
@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Computes ``NoveltyScores``.

    Attributes:
        views: The views over which the scores are averaged.
        spaces: The discriminant space of each view. There are none in regression, or without folds.
        feature_means: The out-of-fold mean of each feature of the nonconformity.
        feature_scales: Their standard deviations.
    """

    views: list[StandardizedView]
    spaces: list[DiscriminantSpace]
    feature_means: np.ndarray
    feature_scales: np.ndarray

    @classmethod
    def fit_and_score(
        cls, signals: SignalSet, reference_indices: np.ndarray, is_waveform: bool, seed: int | None
    ) -> tuple[Self, NoveltyScores]:
        """Return the detector, and each scan's scores against the other specimens only."""
        y, groups = encode_y(signals.y, signals.classes), signals.groups
        folds: Folds = []
        if signals.task == Task.CLASSIFICATION:
            fold_count = None if is_large_dataset(y, groups, signals.task) else _FOLD_COUNT
            folds = make_inner_folds(y, groups, signals.task, seed, fold_count)
        is_same_specimen = groups[:, None] == groups[reference_indices]
        views, spaces, squared_distances, class_scores = [], [], [], []
        for name in _WAVEFORM_VIEWS if is_waveform else _SPECTRUM_VIEWS:
            view = make_view(name, get_uneven_positions(signals.axis))
            rows = view.fit_transform(signals.values)
            mean, scale = rows.mean(axis=0), compute_deviations(rows)
            scale = scale + 1e-3 * np.median(scale)
            rows = (rows - mean) / scale
            views.append(StandardizedView(view, mean, scale))
            distances = compute_squared_distances(rows, rows[reference_indices])
            squared_distances.append(np.where(is_same_specimen, np.inf, distances))
            if folds:
                space, offsets = _fit_space(rows, y, folds)
                spaces.append(space)
                class_scores.append(space.score_offsets(offsets))

        features = _compute_features(squared_distances, class_scores)
        finite = features[np.isfinite(features).all(axis=1)]
        if len(finite):
            detector = cls(views, spaces, finite.mean(axis=0), compute_deviations(finite))
        else:
            detector = cls(views, spaces, np.zeros(3), np.ones(3))
        return detector, detector._combine_features(features)

    @property
    def threshold_offset(self) -> float:
        """What to add to the nonconformity threshold, so that separable classes pass."""
        if not self.spaces:
            return 0.0
        offset = _STABLE_MARGIN_DEVIATION / self.feature_scales[_MARGIN_FEATURE] - 1
        return float(np.clip(offset, 0, _MAX_THRESHOLD_OFFSET))

    def transform(self, X: np.ndarray) -> list[np.ndarray]:
        """Return each standardised view of the scans."""
        return [view.transform(X) for view in self.views]

    def compute_scores(self, X: np.ndarray, reference_views: list[np.ndarray]) -> NoveltyScores:
        """Score the scans ``X`` against the references, given as from ``transform``."""
        views = self.transform(X)
        squared_distances = list(
            map(compute_squared_distances, views, reference_views, strict=True)
        )
        class_scores = [
            space.score_rows(rows) for space, rows in zip(self.spaces, views, strict=False)
        ]
        return self._combine_features(_compute_features(squared_distances, class_scores))

    def compute_distances(self, X: np.ndarray, reference_views: list[np.ndarray]) -> np.ndarray:
        """Return the geometric mean over views of each scan's distance to each reference."""
        distances = map(compute_squared_distances, self.transform(X), reference_views, strict=True)
        return np.exp(_average_log_distances(list(distances)))

    def _combine_features(self, features: np.ndarray) -> NoveltyScores:
        nonconformities = np.zeros(len(features))
        if self.spaces:
            standardized = (features - self.feature_means) / self.feature_scales
            nonconformities = standardized @ _FEATURE_WEIGHTS
        return NoveltyScores(features[:, _NEIGHBOR_FEATURE], nonconformities)


def _fit_space(
    rows: np.ndarray, y: np.ndarray, folds: Folds
) -> tuple[DiscriminantSpace, np.ndarray]:
    """Return the space, and each row's out-of-fold offsets to the centroids."""
    from sklearn.covariance import oas

    class_count = y.max() + 1
    offsets = np.full((len(y), class_count, class_count), np.nan)
    for train, validation in folds:
        offsets[validation] = _compute_offsets(rows[validation], *_fit_axes(rows[train], y[train]))
    residuals = offsets[np.arange(len(y)), y]
    covariance, _ = oas(residuals[~np.isnan(residuals[:, 0])], assume_centered=True)
    axes, centroids = _fit_axes(rows, y)
    centered = centroids - centroids.mean(axis=0)
    total_scatter = centered.T @ centered + class_count * covariance
    precision = np.linalg.pinv(covariance, hermitian=True)
    membership_weights = np.linalg.pinv(total_scatter, hermitian=True) @ centered.T
    return DiscriminantSpace(axes, centroids, precision, membership_weights), offsets


def _fit_axes(rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    penalties = np.array([_SHRINKAGE / rows.shape[1]])
    path = fit_linear_path(rows - rows.mean(axis=0), y, Task.CLASSIFICATION, penalties)
    weights = path.weights[0] - path.weights[0].mean(axis=1, keepdims=True)
    means = (encode_as_columns(y, Task.CLASSIFICATION) / np.bincount(y)).T @ rows
    eigenvalues, eigenvectors = np.linalg.eigh((means - means.mean(axis=0)) @ weights)
    is_kept = eigenvalues > 1e-9 * eigenvalues[-1]
    basis = eigenvectors[:, is_kept]
    axes = weights @ (basis / np.sqrt(eigenvalues[is_kept])) @ basis.T
    return axes, means @ axes


def _compute_offsets(rows: np.ndarray, axes: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return (rows @ axes)[:, None] - centroids


def _average_log_distances(squared_distances: list[np.ndarray]) -> np.ndarray:
    return np.mean([np.log(view + 1e-12) for view in squared_distances], axis=0) / 2


def _compute_features(
    squared_distances: list[np.ndarray], class_scores: list[np.ndarray]
) -> np.ndarray:
    neighbor_distances = _average_log_distances(squared_distances).min(axis=1)
    if not class_scores:
        return np.c_[np.zeros((len(neighbor_distances), 2)), neighbor_distances]
    class_distances, memberships = np.sort(np.mean(class_scores, axis=0), axis=2)
    margins = memberships[:, -1] - memberships[:, -2]
    return np.c_[class_distances[:, 0], -margins, neighbor_distances]
