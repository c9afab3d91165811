"""The ensemble of ``auto``: several estimators on shared views, mixed by fitted weights."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, override

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from baselines.calibration import TailCalibration, fit_tail_calibration
from baselines.ensemble import WeightedEnsemble, format_weights
from baselines.metrics import compute_log_probabilities
from baselines.parallel import open_thread_pool
from baselines.stacking import compute_prior_weights, fit_mixture_weights
from baselines.views import MULTI_VIEW_CONSTRAINTS, RANKED_VIEWS, MultiViewStep
from sdp.base import CrossValidated, get_task
from sdp.cache import Cache, fit_with_cache
from sdp.constraints import POSITIVE_INTEGER, SEED, Constraints
from sdp.model_selection import make_inner_folds
from sdp.preprocessing.binning import DEFAULT_MAX_CHANNELS, bin_channels
from sdp.preprocessing.view import View
from sdp.task import Task, encode_y
from sdp.utils.progress import disable_progress, track_progress
from sdp.waveforms.view import WaveView

# From this many rows, the estimators take seconds on each view.
_LARGE_ROW_COUNT = 2000
_LARGE_VIEW_COUNT = 2
_JOINT_VIEW_COUNT = 3
_MIN_WEIGHT = 0.005
_NAME_SEPARATOR = " on "


@dataclass(frozen=True, eq=False)
class _Candidate:
    """An unfitted estimator, and the views that it reads side by side."""

    estimator_name: str
    estimator: BaseEstimator
    view_names: list[str]

    @property
    def name(self) -> str:
        return self.estimator_name + _NAME_SEPARATOR + ", ".join(self.view_names)


class SuperLearner(MultiViewStep, WeightedEnsemble):
    """A mixture of estimators on several views, with weights fitted to out-of-fold predictions.

    Each view is computed once. A fast estimator is fitted on all of them and ranks them, and the
    slower ones are fitted on the best. Each member's probabilities are calibrated with heavy
    tails, and then averaged arithmetically, so that no overconfident member can veto the others.

    Args:
        estimators: By name, estimators that report ``out_of_fold_`` predictions, as the baselines
            do. The first ranks the views.
        view_counts: By name, how many of the best views an estimator is fitted on. The default is
            all of them. From 2,000 rows, all but the first estimator take at most two.
        joint_estimators: By name, estimators that are fitted on the three best views side by side.
        min_joint_rows: The fewest training rows for which those are fitted.
        views: Names of ``View`` or ``WaveView`` preprocessings. The default is eight views of a
            spectrum, or four of a waveform.
        max_channels: A view of a spectrum with more channels is binned, as by ``ChannelBinning``.
        waveforms: Whether the default views are those of a waveform. Recipes set it.
        channel_positions: The axis, if its steps are not all equal. Recipes set it.
        random_state: Seed of the folds on which the weights are cross-fitted.

    Attributes:
        views_: The fitted views that some member reads, by name.
        member_views_: The names of the views that each of ``members_`` reads.
        calibrations_: The calibration of each of ``members_``. There are none in regression, or
            with too few specimens to cross-validate.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "estimators": [dict],
        "view_counts": [dict, None],
        "joint_estimators": [dict, None],
        "min_joint_rows": [POSITIVE_INTEGER],
        "max_channels": [POSITIVE_INTEGER],
        "random_state": SEED,
        **MULTI_VIEW_CONSTRAINTS,
    }
    views_: dict[str, View | WaveView]
    member_views_: dict[str, list[str]]
    calibrations_: dict[str, TailCalibration]

    def __init__(
        self,
        estimators: dict[str, BaseEstimator],
        view_counts: dict[str, int] | None = None,
        joint_estimators: dict[str, BaseEstimator] | None = None,
        min_joint_rows: int = 1500,
        views: Sequence[str] | None = None,
        max_channels: int = DEFAULT_MAX_CHANNELS,
        waveforms: bool = False,
        channel_positions: np.ndarray | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimators = estimators
        self.view_counts = view_counts
        self.joint_estimators = joint_estimators
        self.min_joint_rows = min_joint_rows
        self.views = views
        self.max_channels = max_channels
        self.waveforms = waveforms
        self.channel_positions = channel_positions
        self.random_state = random_state

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        cache: Cache | None = None,
    ) -> Self:
        """Fit the members, and then their weights.

        Args:
            X: One row a scan.
            y: Labels or targets.
            groups: Specimen ids. No inner fold separates the scans of one specimen.
            cache: Where fitted members are kept, so that an interrupted run can resume.
        """
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        views = self._make_views(RANKED_VIEWS[get_task(self)])
        self.views_ = {view.name: view.fit(X) for view in views}
        view_rows = _drop_duplicate_views(self._transform_views(X))
        metadata = {} if groups is None else {"groups": groups}

        def fit_candidate(candidate: _Candidate) -> Any:
            rows = np.hstack([view_rows[name] for name in candidate.view_names])
            with disable_progress():
                fitted = fit_with_cache(clone(candidate.estimator), rows, y, cache, **metadata)
            if not isinstance(fitted, CrossValidated):
                raise ValueError(f"{fitted} has no out-of-fold predictions to blend by.")
            return fitted

        first_name = next(iter(self.estimators))
        candidates = [_Candidate(first_name, self._predictor, [name]) for name in view_rows]
        with open_thread_pool() as pool:
            fitted = list(pool.map(fit_candidate, candidates))
            order = np.argsort([member.cv_loss_ for member in fitted], kind="stable")
            ranked_views = [candidates[index].view_names[0] for index in order]
            slow_candidates = self._list_slow_candidates(ranked_views, len(y))
            results = pool.map(fit_candidate, slow_candidates)
            fitted += track_progress("Fitting members", results, len(slow_candidates))
        self._fit_mixture(dict(zip(candidates + slow_candidates, fitted, strict=True)), y, groups)
        return self

    @override
    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the class or the target of each row."""
        if is_regressor(self):
            return self._average_members(X)
        class_ids = self._average_members(X).argmax(axis=1)
        return self.classes_[class_ids]

    @available_if(lambda self: not is_regressor(self))
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the probability of each of ``classes_`` for each row."""
        scores = compute_log_probabilities(self._average_members(X))
        return softmax(self.inverse_temperature_ * scores, axis=1)

    @override
    def get_method_weights(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for name, weight in self.weights_.items():
            estimator_name = name.rpartition(_NAME_SEPARATOR)[0]
            totals[estimator_name] = totals.get(estimator_name, 0.0) + weight
        return dict(sorted(totals.items(), key=lambda item: -item[1]))

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {
            "Blend": format_weights(self.get_method_weights()),
            "Best member": next(iter(self.weights_)),
        }

    @property
    @override
    def _predictor(self) -> BaseEstimator:
        return next(iter(self.estimators.values()))

    def _list_slow_candidates(self, ranked_views: list[str], row_count: int) -> list[_Candidate]:
        """Return the candidates of every estimator but the first, the slowest first."""
        candidates = []
        if row_count >= self.min_joint_rows:
            for name, estimator in (self.joint_estimators or {}).items():
                candidates.append(_Candidate(name, estimator, ranked_views[:_JOINT_VIEW_COUNT]))
        if row_count >= _LARGE_ROW_COUNT:
            ranked_views = ranked_views[:_LARGE_VIEW_COUNT]
        for name, estimator in list(self.estimators.items())[1:]:
            view_count = (self.view_counts or {}).get(name)
            candidates += [
                _Candidate(name, estimator, [view]) for view in ranked_views[:view_count]
            ]
        return candidates

    def _fit_mixture(
        self, fitted: dict[_Candidate, Any], y: np.ndarray, groups: np.ndarray | None
    ) -> None:
        task = get_task(self)
        members = list(fitted.values())
        encoded_y = y.astype(float) if task == Task.REGRESSION else encode_y(y, members[0].classes_)
        self._collect_diagnostics(members)
        self.losses_ = {candidate.name: member.cv_loss_ for candidate, member in fitted.items()}
        self.calibrations_ = {}
        if task == Task.REGRESSION:
            prior_weights = compute_prior_weights(np.array(list(self.losses_.values())))
        else:
            # A poor member's calibrated probabilities are flat, so it needs no lower prior weight.
            prior_weights = np.full(len(members), 1 / len(members))
            self.calibrations_ = {
                candidate.name: fit_tail_calibration(member.out_of_fold_, encoded_y)
                for candidate, member in fitted.items()
                if not np.isnan(member.out_of_fold_).all()
            }
        outputs = np.array(
            [
                self._calibrate_outputs(candidate.name, member.out_of_fold_)
                for candidate, member in fitted.items()
            ]
        )
        weights = fit_mixture_weights(outputs, encoded_y, task, prior_weights)

        # Verdicts are calibrated on these rows, so the weights are fitted without them. The
        # members' calibrations, like their hyperparameters, come from all rows.
        mixture = np.full(outputs.shape[1:], np.nan)
        for train, validation in make_inner_folds(encoded_y, groups, task, self.random_state):
            fold_weights = fit_mixture_weights(
                outputs[:, train], encoded_y[train], task, prior_weights
            )
            mixture[validation] = np.tensordot(fold_weights, outputs[:, validation], 1)
        self._keep_members(fitted, weights)
        scores = mixture if task == Task.REGRESSION else compute_log_probabilities(mixture)
        self._set_cv_results(scores, y)

    def _keep_members(self, fitted: dict[_Candidate, Any], weights: np.ndarray) -> None:
        """Keep the members whose weight is not negligible, best first, and their views."""
        order = np.argsort(-weights, kind="stable")
        order = order[weights[order] >= min(_MIN_WEIGHT, weights.max())]
        candidates = [list(fitted)[index] for index in order]
        names = [candidate.name for candidate in candidates]
        self.weights_ = dict(
            zip(names, (weights[order] / weights[order].sum()).tolist(), strict=True)
        )
        self.members_ = {candidate.name: fitted[candidate] for candidate in candidates}
        self.member_views_ = {candidate.name: candidate.view_names for candidate in candidates}
        self.calibrations_ = {
            name: calibration for name, calibration in self.calibrations_.items() if name in names
        }
        view_names = [name for candidate in candidates for name in candidate.view_names]
        self.views_ = {name: self.views_[name] for name in view_names}
        for member in self.members_.values():
            member.out_of_fold_ = None

    def _transform_views(self, X: np.ndarray) -> dict[str, np.ndarray]:
        max_channels = sys.maxsize if self.waveforms else self.max_channels
        return {
            name: bin_channels(view.transform(X), max_channels)
            for name, view in self.views_.items()
        }

    def _average_members(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        view_rows = self._transform_views(validate_data(self, X, reset=False, dtype=float))
        outputs = []
        for name, member in self.members_.items():
            rows = np.hstack([view_rows[view] for view in self.member_views_[name]])
            predict = member.predict if is_regressor(self) else member.predict_proba
            outputs.append(self._calibrate_outputs(name, predict(rows)))
        return np.tensordot(list(self.weights_.values()), outputs, 1)

    def _calibrate_outputs(self, member_name: str, outputs: np.ndarray) -> np.ndarray:
        calibration = self.calibrations_.get(member_name)
        return calibration.transform(outputs) if calibration else outputs


def _drop_duplicate_views(view_rows: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Keep the first of equal views. ``log`` has no effect on scans with negative values."""
    distinct: dict[str, np.ndarray] = {}
    for name, rows in view_rows.items():
        if not any(np.array_equal(rows, other) for other in distinct.values()):
            distinct[name] = rows
    return distinct
