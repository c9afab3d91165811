"""Selection of one preprocessing by cross-validation."""

from collections.abc import Sequence
from typing import ClassVar, Self, override

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from baselines.base import Baseline
from sdp.base import SupervisedStep
from sdp.constraints import SEQUENCE, Constraints
from sdp.pipeline import Chain
from sdp.preprocessing.view import AxisAwareStep, View
from sdp.utils.progress import track_progress


class BestView(OneToOneFeatureMixin, TransformerMixin, AxisAwareStep, SupervisedStep):
    """Applies the view on which an estimator has the lowest cross-validated loss.

    Args:
        estimator: A baseline, or a chain that ends in one.
        views: Names of ``sdp.View`` preprocessings. The earlier wins a tie.
        channel_positions: The axis, if its steps are not all equal. Recipes set it.

    Attributes:
        view_: The selected view, fitted.
        losses_: The loss of each view, by name.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    _parameter_constraints: ClassVar[Constraints] = {
        "estimator": [Baseline, Chain],
        "views": [SEQUENCE],
        "channel_positions": [SEQUENCE, None],
    }
    view_: View
    losses_: dict[str, float]

    def __init__(
        self,
        estimator: BaseEstimator,
        views: Sequence[str] = ("snv+d1", "snv", "snv+d2", "raw"),
        channel_positions: np.ndarray | None = None,
    ) -> None:
        self.estimator = estimator
        self.views = views
        self.channel_positions = channel_positions

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Select the view. ``groups`` has each row's specimen id."""
        self._validate_params()
        X, y = validate_data(self, X, y)
        views = {name: View(name, None, self.channel_positions) for name in self.views}
        self.losses_ = {
            name: Chain([views[name], clone(self.estimator)]).fit(X, y, groups).cv_loss_
            for name in track_progress("Preprocessings", self.views)
        }
        best_name = min(self.views, key=lambda name: self.losses_[name])
        self.view_ = views[best_name].fit(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the selected view of each row."""
        check_is_fitted(self)
        return self.view_.transform(validate_data(self, X, reset=False))

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return self.view_.get_fitted_summary()
