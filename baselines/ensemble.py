"""Weighted averages of models, with weights from their out-of-fold losses."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self, override

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from baselines.base import TunedStep
from baselines.metrics import compute_log_probabilities, compute_loss, fit_temperature
from baselines.stacking import compute_prior_weights
from baselines.views import MULTI_VIEW_CONSTRAINTS, MultiViewStep
from sdp.base import MetaEstimator, get_notes, get_out_of_fold_predictions
from sdp.cache import Cache, fit_with_cache
from sdp.constraints import ESTIMATOR, POSITIVE_INTEGER, Constraints
from sdp.exceptions import DownloadError
from sdp.pipeline import Chain
from sdp.preprocessing.binning import ChannelBinning
from sdp.task import Task
from sdp.utils.progress import track_progress

_MIN_RELATIVE_WEIGHT = 0.05


def compute_blend_weights(losses: Sequence[float]) -> dict[int, float]:
    """Return weights that are proportional to ``loss ** -2``, by index and best first.

    Negligible weights are omitted. With few specimens the lowest loss is noisy, so this has a
    lower error than the best model alone.
    """
    weights = compute_prior_weights(np.array(losses))
    order = np.argsort(losses, kind="stable")
    indices = order[weights[order] >= _MIN_RELATIVE_WEIGHT * weights.max()]
    return {int(index): float(weights[index] / weights[indices].sum()) for index in indices}


def format_weights(weights: dict[str, float]) -> str:
    """Return a blend's members with their weights in percent."""
    return ", ".join(f"{name} {weight:.0%}" for name, weight in weights.items())


class WeightedEnsemble(MetaEstimator, TunedStep):
    """A predictor that averages fitted members.

    Attributes:
        members_: The fitted candidates that have a weight, by name and best first.
        weights_: The weight of each of ``members_``.
        losses_: The cross-validated loss of every candidate that was fitted.
        inverse_temperature_: The factor on the ensemble's log probabilities, or 1 in regression.
    """

    __metadata_request__fit: ClassVar = {"groups": True, "cache": True}
    members_: dict[str, BaseEstimator]
    weights_: dict[str, float]
    losses_: dict[str, float]
    inverse_temperature_: float

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of the probabilities."""
        return next(iter(self.members_.values())).classes_

    def get_method_weights(self) -> dict[str, float]:
        """Return the weights as they are reported to the user, largest first."""
        return self.weights_

    def _collect_diagnostics(self, candidates: list[BaseEstimator]) -> None:
        """Set ``notes_`` and ``is_tuned_`` from the fitted ``candidates``."""
        notes = [note for candidate in candidates for note in get_notes(candidate)]
        self.notes_ = list(dict.fromkeys(notes))
        self.is_tuned_ = all(map(is_tuned, candidates))

    def _set_cv_results(self, scores: np.ndarray, y: np.ndarray) -> None:
        """Calibrate on the ensemble's out-of-fold log probabilities or predictions."""
        if is_regressor(self):
            self.cv_loss_ = compute_loss(scores, y.astype(float), Task.REGRESSION)
            self.inverse_temperature_ = 1.0
            self.out_of_fold_ = scores
        else:
            class_ids = np.searchsorted(self.classes_, y)
            self.cv_loss_, self.inverse_temperature_ = fit_temperature(scores, class_ids)
            self.out_of_fold_ = softmax(self.inverse_temperature_ * scores, axis=1)


class BaseBlend(WeightedEnsemble):
    """A weighted mean of predictions, or a calibrated weighted geometric mean of probabilities.

    Attributes:
        missing_members_: The names of the candidates that needed a download that failed.
    """

    missing_members_: list[str]

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        cache: Cache | None = None,
    ) -> Self:
        """Fit every candidate, and weight them by their out-of-fold losses.

        Args:
            X: One row a scan.
            y: Labels or targets.
            groups: Specimen ids.
            cache: Where fitted candidates are kept, so that an interrupted run can resume.
        """
        self._validate_params()
        X, y = validate_data(self, X, y)
        metadata = {} if groups is None else {"groups": groups}
        fitted, errors = {}, {}
        for name, candidate in track_progress("Blending", self._get_candidates().items()):
            try:
                fitted[name] = fit_with_cache(clone(candidate), X, y, cache, **metadata)
            except DownloadError as error:
                errors[name] = error
        if not fitted:
            raise next(iter(errors.values()))
        self.fit_weights(fitted, y)
        self.missing_members_ = list(errors)
        self.notes_ += [f"{name} was left out. {error}" for name, error in errors.items()]
        for member in self.members_.values():
            get_predictor(member).out_of_fold_ = None
        return self

    def fit_weights(self, fitted: dict[str, BaseEstimator], y: np.ndarray) -> Self:
        """Blend the ``fitted`` candidates, which were all fitted on the rows of ``y``."""
        predictors = {name: get_predictor(member) for name, member in fitted.items()}
        for predictor in predictors.values():
            if get_out_of_fold_predictions(predictor) is None:
                raise ValueError(f"{predictor} has no out-of-fold predictions to blend by.")
        self._collect_diagnostics(list(fitted.values()))
        self.losses_ = {name: predictor.cv_loss_ for name, predictor in predictors.items()}
        names = list(fitted)
        weights = compute_blend_weights(list(self.losses_.values()))
        self.weights_ = {names[index]: weight for index, weight in weights.items()}
        self.members_ = {name: fitted[name] for name in self.weights_}

        outputs = [_align_out_of_fold(member) for member in self.members_.values()]
        self._set_cv_results(self._average_outputs(outputs), y)
        return self

    @override
    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the class or the target of each row."""
        if not is_regressor(self):
            class_ids = self.predict_proba(X).argmax(axis=1)
            return self.classes_[class_ids]
        X = self._validate_rows(X)
        return self.combine_outputs([member.predict(X) for member in self.members_.values()])

    @available_if(lambda self: hasattr(self._predictor, "predict_proba"))
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the probability of each of ``classes_`` for each row."""
        X = self._validate_rows(X)
        return self.combine_outputs([member.predict_proba(X) for member in self.members_.values()])

    def combine_outputs(self, outputs: list[np.ndarray]) -> np.ndarray:
        """Blend the probabilities or the predictions of ``members_``, given in their order."""
        scores = self._average_outputs(outputs)
        return scores if is_regressor(self) else softmax(self.inverse_temperature_ * scores, axis=1)

    @abstractmethod
    def _get_candidates(self) -> dict[str, BaseEstimator]:
        """Return the unfitted candidates by name."""

    def _average_outputs(self, outputs: list[np.ndarray]) -> np.ndarray:
        scores = outputs if is_regressor(self) else compute_log_probabilities(np.array(outputs))
        return np.tensordot(list(self.weights_.values()), scores, 1)

    def _validate_rows(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)


class Blend(BaseBlend):
    """A blend of whole methods.

    Args:
        members: Estimators or chains that report ``out_of_fold_`` predictions, by name.
    """

    _parameter_constraints: ClassVar[Constraints] = {"members": [dict]}

    def __init__(self, members: dict[str, BaseEstimator]) -> None:
        self.members = members

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Blend": format_weights(self.weights_)}

    @property
    @override
    def _predictor(self) -> BaseEstimator:
        return next(iter(self.members.values()))

    @override
    def _get_candidates(self) -> dict[str, BaseEstimator]:
        return self.members


class ViewBlend(MultiViewStep, BaseBlend):
    """A blend of one estimator on several views of the scans.

    Args:
        estimator: One that reports ``out_of_fold_`` predictions, as the baselines do.
        views: Names of ``View`` or ``WaveView`` preprocessings. The default is seven views of a
            spectrum, or four of a waveform.
        waveforms: Whether the default views are those of a waveform. Recipes set it.
        channel_positions: The axis, if its steps are not all equal. Recipes set it.
        max_channels: Follow each view of a spectrum with this ``ChannelBinning``, if it is given.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "estimator": [ESTIMATOR],
        "max_channels": [POSITIVE_INTEGER, None],
        **MULTI_VIEW_CONSTRAINTS,
    }

    def __init__(
        self,
        estimator: BaseEstimator,
        views: Sequence[str] | None = None,
        waveforms: bool = False,
        channel_positions: np.ndarray | None = None,
        max_channels: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.views = views
        self.waveforms = waveforms
        self.channel_positions = channel_positions
        self.max_channels = max_channels

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Blend of views, best first": format_weights(self.weights_)}

    @property
    @override
    def _predictor(self) -> BaseEstimator:
        return self.estimator

    @override
    def _get_candidates(self) -> dict[str, BaseEstimator]:
        steps = self.estimator.steps if isinstance(self.estimator, Chain) else [self.estimator]
        if self.max_channels and not self.waveforms:
            steps = [ChannelBinning(self.max_channels), *steps]
        return {view.name: Chain([view, *steps]) for view in self._make_views()}


def get_predictor(estimator: BaseEstimator) -> BaseEstimator:
    """Return the last step of a fitted chain, or any other ``estimator`` itself."""
    return estimator.steps_[-1] if isinstance(estimator, Chain) else estimator


def _align_out_of_fold(member: BaseEstimator) -> np.ndarray:
    """Return a member's ``out_of_fold_``, with NaN for any row that its chain dropped."""
    outputs = get_predictor(member).out_of_fold_
    if not isinstance(member, Chain):
        return outputs
    aligned = np.full((len(member.training_mask_), *outputs.shape[1:]), np.nan)
    aligned[member.training_mask_] = outputs
    return aligned


def is_tuned(estimator: BaseEstimator) -> bool:
    """Return False if the fitted ``estimator`` had too few specimens for its cross-validation."""
    predictor = get_predictor(estimator)
    return predictor.is_tuned_ if isinstance(predictor, TunedStep) else True


def is_complete(estimator: BaseEstimator) -> bool:
    """Return False if the fitted ``estimator`` is a blend that had to leave out a candidate."""
    predictor = get_predictor(estimator)
    return not (isinstance(predictor, BaseBlend) and predictor.missing_members_)
