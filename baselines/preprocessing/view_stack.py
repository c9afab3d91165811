"""The three whitened views that ``sdp-finetune`` draws as the colour planes of one image."""

from collections.abc import Sequence
from typing import ClassVar, Literal, override

import numpy as np

from baselines.linear_model.base import LinearPathModel
from baselines.linear_model.focused import FocusedRegressor
from baselines.preprocessing.band_filling import (
    CONTRAST,
    BandFilling,
    ViewProjection,
    fit_within_class_whitener,
    make_binning_matrix,
)
from baselines.views import RANKED_VIEWS
from sdp.constraints import POSITIVE_INTEGER, Constraints, require_one_of
from sdp.feature_selection.cluster_filter import ClusterFilter
from sdp.preprocessing.binning import DEFAULT_MAX_CHANNELS
from sdp.preprocessing.scale_factors import compute_deviations
from sdp.preprocessing.whitening import fit_whitener
from sdp.task import Task

_VIEW_COUNT = 3
# In regression, whitening attenuates components above this fraction of the total variance.
_WHITENING_FRACTION = 7e-4
# The cluster filter takes this many quantile ranges of a target as its classes.
_TARGET_CLASS_COUNT = 5
_PREDICTION_WEIGHT = 0.4
# The period, in points, of the wave whose amplitude carries the linear prediction of a target.
_CARRIER_PERIOD = 24


class ViewStack(BandFilling):
    """Projects the three best views of a scan onto ``points`` values each, for ``stack_views``.

    A view of a spectrum is binned as by ``ChannelBinning``. Each view is then whitened, reduced by
    the cluster filter, and added to its discriminant part, as in ``BandFilling``. In regression, a
    reweighted ridge model ranks the views, and its out-of-fold prediction takes the place of the
    discriminant part, with a fixed weight.

    Args:
        views: Names of the candidate views. The default is that of ``SuperLearner``. With fewer
            than three, the best are repeated.
        reduction: ``filter`` keeps the whitened channels that the cluster filter ranks best, and
            ``bins`` averages equal intervals of the axis.
        keep: Channels that the filter keeps, which are then binned to ``points`` values. The
            default is twice ``points``.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BandFilling._parameter_constraints,
        "reduction": [require_one_of("filter", "bins")],
        "keep": [POSITIVE_INTEGER, None],
    }

    def __init__(
        self,
        views: Sequence[str] | None = None,
        waveforms: bool = False,
        points: int = 144,
        residual: float = 0.6,
        whiten: bool = True,
        cross_fit: bool = True,
        random_state: int | None = 0,
        channel_positions: np.ndarray | None = None,
        task: Literal["classification", "regression"] | None = None,
        reduction: Literal["filter", "bins"] = "filter",
        keep: int | None = None,
    ) -> None:
        super().__init__(
            views,
            waveforms,
            points,
            residual,
            whiten,
            cross_fit,
            random_state,
            channel_positions,
            task,
        )
        self.reduction = reduction
        self.keep = keep

    @override
    def bins_channels(self) -> bool:
        return self.reduction == "bins" and super().bins_channels()

    @override
    def _list_views(self, task: Task) -> Sequence[str]:
        return RANKED_VIEWS[task]

    @override
    def _get_max_channels(self) -> int:
        return super()._get_max_channels() if self.waveforms else DEFAULT_MAX_CHANNELS

    @override
    def _make_model(self, task: Task) -> LinearPathModel | None:
        if task == Task.REGRESSION:
            return FocusedRegressor(random_state=self.random_state)
        return super()._make_model(task)

    @override
    def _select_views(self, losses: list[float]) -> list[int]:
        # Equal views have equal losses, as ``log`` has no effect on scans with negative values.
        is_repeat = [loss in losses[:index] for index, loss in enumerate(losses)]
        return np.resize(np.lexsort((losses, is_repeat)), _VIEW_COUNT).tolist()

    @override
    def _make_reduction(self, X: np.ndarray, y: np.ndarray, shrinkage: float) -> np.ndarray:
        X = (X - X.mean(axis=0)) / compute_deviations(X)
        _, whitener = fit_within_class_whitener(X, y, shrinkage)
        return self._reduce_channels(whitener.transform(X), y)

    @override
    def _project_targets(
        self, X: np.ndarray, y: np.ndarray, model: LinearPathModel | None
    ) -> ViewProjection:
        assert model is not None and model.out_of_fold_ is not None
        mean, scale = X.mean(axis=0), compute_deviations(X)
        rows = (X - mean) / scale
        whitener = fit_whitener(rows, _WHITENING_FRACTION * np.vdot(rows, rows) or 1.0)
        ranks = np.argsort(np.argsort(y, kind="stable"))
        reduction = self._reduce_channels(
            whitener.transform(rows), _TARGET_CLASS_COUNT * ranks // len(y)
        )
        residual = whitener.transform(reduction.T).T / scale[:, None]
        residual /= ((X - mean) @ residual).std() or 1.0
        phases = 2 * np.pi * (np.arange(self.points) + 0.5) / _CARRIER_PERIOD
        carrier = np.sqrt(2) * np.cos(phases)[None] / (y.std() or 1.0)
        carrier *= _PREDICTION_WEIGHT
        matrix = CONTRAST * (
            np.sqrt(1 - _PREDICTION_WEIGHT**2) * residual + model.weights_ @ carrier
        )
        values = (X - mean) @ matrix
        if self.cross_fit:
            corrections = model.out_of_fold_ - (X @ model.weights_ + model.intercepts_)
            values += CONTRAST * np.nan_to_num(corrections) @ carrier
        return ViewProjection(mean, matrix, values)

    def _reduce_channels(self, whitened: np.ndarray, class_ids: np.ndarray) -> np.ndarray:
        channel_count = whitened.shape[1]
        if self.reduction == "bins":
            return make_binning_matrix(channel_count, self.points)
        keep = self.keep or 2 * self.points
        selector = ClusterFilter(keep, max_share=1.0).fit(whitened, class_ids)
        matrix = np.zeros((channel_count, self.points))
        matrix[selector.support_] = make_binning_matrix(selector.support_.sum(), self.points)
        return matrix
