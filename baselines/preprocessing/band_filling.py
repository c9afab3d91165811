"""The projection of a scan onto the values that a banded dot pattern draws."""

import sys
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self, override

import numpy as np
from scipy.special import expit
from sklearn.base import TransformerMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from baselines.ensemble import compute_blend_weights
from baselines.linear_model.base import LinearPathModel
from baselines.linear_model.lda import ShrinkageLDA, convert_shrinkage_to_penalty
from baselines.linear_model.ridge import compute_noise_power, split_signal_and_noise
from baselines.views import MULTI_VIEW_CONSTRAINTS, SPECTRUM_VIEWS, MultiViewStep
from sdp.base import DataProperties, StepTags, SupervisedStep
from sdp.constraints import BOOLEAN, FRACTION, POSITIVE_INTEGER, SEED, Constraints, require_one_of
from sdp.model_selection import make_inner_folds
from sdp.preprocessing.binning import bin_channels, expand_bin_weights
from sdp.preprocessing.scale_factors import compute_deviations, compute_pareto_scales
from sdp.preprocessing.view import View
from sdp.preprocessing.whitening import Whitener, fit_whitener
from sdp.task import Task
from sdp.utils.progress import track_progress
from sdp.waveforms.view import WaveView

# The standard deviation of the values that enter the sigmoid.
CONTRAST = 0.7
_REGRESSION_CONTRAST = 0.3
# scikit-learn warns that integers may not be classes if more than half of over 20 are distinct.
_MAX_AMBIGUOUS_ROW_COUNT = 20


class ViewScore(NamedTuple):
    """A fitted view, with the cross-validated linear model that ranks it, if there is one."""

    view: View | WaveView
    model: LinearPathModel | None

    @property
    def loss(self) -> float:
        """The model's loss. Views without a model rank equally."""
        return self.model.cv_loss_ if self.model else 1.0


class ViewProjection(NamedTuple):
    """The map ``(rows - mean) @ matrix`` of a view, and the values of its training rows."""

    mean: np.ndarray
    matrix: np.ndarray
    training_values: np.ndarray


class BandFilling(TransformerMixin, MultiViewStep, SupervisedStep):
    """Projects each view of a scan onto ``points`` values in (0, 1), in the order of the axis.

    In classification, each view is whitened by the within-class covariance, with a cross-validated
    shrinkage, and its discriminant subspace is emphasised. Views are ordered by their LDA loss,
    and those with a negligible blend weight are dropped. In regression, each view is Pareto-scaled.

    A projection separates its own training rows better than new ones. ``fit_transform`` therefore
    projects each training row with a projection that was fitted without its specimen.

    Args:
        views: Names of preprocessings. The default is that of ``ViewBlend``.
        waveforms: Whether the default views are those of a waveform. Recipes set it.
        points: Values for each view.
        residual: Weight, from 0 to 1, of the whitened view next to its discriminant part.
        whiten: Whiten by the within-class covariance.
        cross_fit: Project the training rows out of fold.
        random_state: Seed of the inner folds.
        channel_positions: The axis, if its steps are not all equal. Recipes set it.
        task: Recipes and a ``Chain`` with a predictor set it. Otherwise the default is regression
            if ``y`` has fractional values, or numbers that are mostly distinct.

    Attributes:
        views_: The fitted views that are used, best first.
        means_: The training mean of each view.
        projections_: For each view, the matrix that maps it to its values before the sigmoid.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    _parameter_constraints: ClassVar[Constraints] = {
        **MULTI_VIEW_CONSTRAINTS,
        "points": [POSITIVE_INTEGER],
        "residual": [FRACTION],
        "whiten": [BOOLEAN],
        "cross_fit": [BOOLEAN],
        "random_state": SEED,
        "task": [require_one_of(*Task), None],
    }
    views_: tuple[View | WaveView, ...]
    means_: tuple[np.ndarray, ...]
    projections_: tuple[np.ndarray, ...]

    def __init__(
        self,
        views: Sequence[str] | None = None,
        waveforms: bool = False,
        points: int = 144,
        residual: float = 0.25,
        whiten: bool = True,
        cross_fit: bool = True,
        random_state: int | None = 0,
        channel_positions: np.ndarray | None = None,
        task: Literal["classification", "regression"] | None = None,
    ) -> None:
        self.views = views
        self.waveforms = waveforms
        self.points = points
        self.residual = residual
        self.whiten = whiten
        self.cross_fit = cross_fit
        self.random_state = random_state
        self.channel_positions = channel_positions
        self.task = task

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Select the views and fit their projections. ``groups`` has each row's specimen id."""
        self.fit_transform(X, y, groups)
        return self

    @override
    def fit_transform(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Fit, and return the values of the training rows."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        task = Task(self.task or _get_default_task(y))
        if task == Task.CLASSIFICATION:
            y = np.unique(y, return_inverse=True)[1]
        scores = []
        for view in track_progress("Ranking views", self._make_views(self._list_views(task))):
            rows = bin_channels(view.fit_transform(X), self._get_max_channels())
            model = self._make_model(task)
            scores.append(ViewScore(view, model.fit(rows, y, groups) if model else None))
        scores = [scores[index] for index in self._select_views([item.loss for item in scores])]
        projections = [
            self._project_view(view.transform(X), y, groups, task, model)
            for view, model in track_progress("Projecting", scores)
        ]
        self.views_ = tuple(score.view for score in scores)
        self.means_ = tuple(projection.mean for projection in projections)
        # The network reads float32, so float64 would only enlarge the model file.
        self.projections_ = tuple(item.matrix.astype(np.float32) for item in projections)
        return expit(np.hstack([projection.training_values for projection in projections]))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return ``points`` values for each of ``views_``, concatenated."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        fits = zip(self.views_, self.means_, self.projections_, strict=True)
        values = [(view.transform(X) - mean) @ projection for view, mean, projection in fits]
        return expit(np.hstack(values))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return each value's view and position."""
        names = [f"{view.name} {index + 1}" for view in self.views_ for index in range(self.points)]
        return np.array(names, dtype=object)

    def bins_channels(self) -> bool:
        """Return whether the best view's values stand for equal intervals of the channels."""
        return isinstance(self.views_[0], View)

    @override
    def get_step_tags(self) -> StepTags:
        return StepTags(cross_fits=self.cross_fit)

    @override
    def configure_for_data(self, properties: DataProperties) -> None:
        super().configure_for_data(properties)
        if self.task is None and properties.task is not None:
            self.task = properties.task.value

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Views drawn": ", ".join(view.name for view in self.views_)}

    def _list_views(self, task: Task) -> Sequence[str]:
        """Return the default candidate views of a spectrum."""
        return SPECTRUM_VIEWS

    def _get_max_channels(self) -> int:
        """Return the number of channels above which a view is binned before it is fitted."""
        return sys.maxsize

    def _make_model(self, task: Task) -> LinearPathModel | None:
        """Return the unfitted model that ranks a view, or None to keep every view."""
        if task == Task.REGRESSION:
            return None
        return ShrinkageLDA(None if self.whiten else 1.0, self.random_state)

    def _select_views(self, losses: list[float]) -> list[int]:
        return list(compute_blend_weights(losses))

    def _make_reduction(self, X: np.ndarray, y: np.ndarray, shrinkage: float) -> np.ndarray:
        """Return the matrix that reduces a whitened view to ``points`` values."""
        return make_binning_matrix(X.shape[1], self.points)

    def _project_view(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None,
        task: Task,
        model: LinearPathModel | None,
    ) -> ViewProjection:
        max_channels = self._get_max_channels()
        rows = bin_channels(X, max_channels)
        if task == Task.REGRESSION:
            projection = self._project_targets(rows, y, model)
        else:
            assert model is not None
            projection = self._project_classes(rows, y, groups, model.best_params_["shrinkage"])
        matrix = expand_bin_weights(projection.matrix, X.shape[1], max_channels)
        return ViewProjection(X.mean(axis=0), matrix, projection.training_values)

    def _project_targets(
        self, X: np.ndarray, y: np.ndarray, model: LinearPathModel | None
    ) -> ViewProjection:
        mean = X.mean(axis=0)
        matrix = make_binning_matrix(X.shape[1], self.points) / compute_pareto_scales(X)[:, None]
        matrix *= _REGRESSION_CONTRAST / (((X - mean) @ matrix).std() or 1.0)
        return ViewProjection(mean, matrix, (X - mean) @ matrix)

    def _project_classes(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, shrinkage: float
    ) -> ViewProjection:
        reduction = self._make_reduction(X, y, shrinkage)
        mean, matrix = self._fit_discriminant_map(X, y, shrinkage, reduction)
        values = (X - mean) @ matrix
        if self.cross_fit:
            folds = make_inner_folds(y, groups, Task.CLASSIFICATION, self.random_state)
            for train, validation in folds:
                fold_mean, fold_matrix = self._fit_discriminant_map(
                    X[train], y[train], shrinkage, reduction
                )
                values[validation] = (X[validation] - fold_mean) @ fold_matrix
        return ViewProjection(mean, matrix, values)

    def _fit_discriminant_map(
        self, X: np.ndarray, y: np.ndarray, shrinkage: float, reduction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean, scale = X.mean(axis=0), compute_deviations(X)
        X = (X - mean) / scale
        class_means, whitener = fit_within_class_whitener(X, y, shrinkage)
        centered_means = whitener.transform(class_means - class_means.mean(axis=0))
        _, singular_values, basis = np.linalg.svd(centered_means, full_matrices=False)
        basis = basis[singular_values > 1e-6 * singular_values[0]]
        # The reduction attenuates some directions. Its polar factor keeps all equally strong.
        left, _, right = np.linalg.svd(basis @ reduction, full_matrices=False)
        discriminant = whitener.transform(basis).T @ (left @ right)
        residual = whitener.transform(reduction.T).T
        matrix = np.sqrt(1 - self.residual**2) * discriminant / ((X @ discriminant).std() or 1)
        matrix += self.residual * residual / ((X @ residual).std() or 1)
        return mean, CONTRAST * matrix / scale[:, None]


def fit_within_class_whitener(
    X: np.ndarray, y: np.ndarray, shrinkage: float
) -> tuple[np.ndarray, Whitener]:
    """Return the class means of standardised rows, and the whitening of LDA with ``shrinkage``."""
    class_means, noise = split_signal_and_noise(X, y, Task.CLASSIFICATION)
    penalty = convert_shrinkage_to_penalty(shrinkage, X.shape[1])
    return class_means.T, fit_whitener(noise, penalty * compute_noise_power(class_means, noise))


def make_binning_matrix(channel_count: int, bin_count: int) -> np.ndarray:
    """Return the matrix (channels, bins) that averages equal intervals of the axis."""
    edges = np.linspace(0, channel_count, bin_count + 1) - np.arange(channel_count)[:, None]
    return np.diff(edges.clip(0, 1), axis=1) * bin_count / channel_count


def _get_default_task(y: np.ndarray) -> Task:
    is_mostly_distinct = len(y) > _MAX_AMBIGUOUS_ROW_COUNT and len(np.unique(y)) > len(y) / 2
    if np.issubdtype(y.dtype, np.number) and (
        is_mostly_distinct or type_of_target(y) == "continuous"
    ):
        return Task.REGRESSION
    return Task.CLASSIFICATION
