"""The base classes and contracts of every estimator in the three packages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, override, runtime_checkable

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from sdp.constraints import Constraints
from sdp.task import Task


@dataclass(frozen=True)
class StepTags:
    """What pipelines and schedulers need to know of a step, beyond scikit-learn's tags.

    Attributes:
        cross_fits: ``fit_transform`` returns out-of-fold values, which ``transform`` does not.
        fine_tunes: ``fit`` trains a network, and so takes gigabytes and every core, or the GPU.
        uses_validation: False if ``fit`` accepts ``X_val``, but its parameters make it ignore that.
        min_channel_count: The fewest channels that a preceding selector should keep.
        input_files: Parameter values that may name a file that ``fit`` reads.
    """

    cross_fits: bool = False
    fine_tunes: bool = False
    uses_validation: bool = True
    min_channel_count: int = 1
    input_files: tuple[str | Path, ...] = ()


@dataclass(frozen=True)
class DataProperties:
    """What a step cannot tell from the arrays that it is fitted on.

    Attributes:
        task: Classification or regression, or None if there is no ``y``.
        channel_positions: The axis, if its steps are not all equal.
        is_waveform: Whether the step's input rows are signals in time.
    """

    task: Task | None = None
    channel_positions: np.ndarray | None = None
    is_waveform: bool = False


class Step(BaseEstimator):
    """A scikit-learn estimator with the hooks that this project calls. Each has a default.

    A subclass constrains its parameters in ``_parameter_constraints``, and annotates each fitted
    attribute in its class body. A model file stores exactly those parameters and attributes.
    """

    _parameter_constraints: ClassVar[Constraints] = {}
    n_features_in_: int

    def get_step_tags(self) -> StepTags:
        """Return the tags of the step with its current parameters."""
        return StepTags()

    def configure_for_data(self, properties: DataProperties) -> None:
        """Set the parameters that depend on the data set. This is called before ``fit``."""

    def require_channel_count(self, count: int) -> None:
        """Keep at least ``count`` variables, if the step chooses how many it keeps."""

    def set_device(self, device: str) -> None:
        """Run on ``device`` from now on, if the step has a network."""

    def get_notes(self) -> list[str]:
        """Return the messages for the user from the last fit."""
        return []

    def get_fitted_summary(self) -> dict[str, str]:
        """Return what the last fit selected, as text by column name, for reports."""
        return {}


class InputValidator(ABC):
    """A slow predictor that can reject its input before any method starts to train."""

    @abstractmethod
    def validate_input(self, X: np.ndarray) -> None:
        """Raise what ``fit`` would raise for ``X``."""


@runtime_checkable
class CrossValidated(Protocol):
    """A fitted predictor that cross-validated itself.

    Attributes:
        cv_loss_: The calibrated log loss, or the mean squared error, out of fold.
        out_of_fold_: Each training row's probabilities or prediction, with NaN for a row that no
            fold held out. It is None if the predictor has no such predictions.
    """

    cv_loss_: float
    out_of_fold_: np.ndarray | None


class MetaEstimator(Step, ABC):
    """An estimator that is a classifier or a regressor according to the predictor inside it."""

    @property
    @abstractmethod
    def _predictor(self) -> BaseEstimator:
        """The unfitted estimator that determines the task."""

    @abstractmethod
    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the class or the target of each row."""

    def score(
        self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None, **metadata: Any
    ) -> float:
        """Return the accuracy of a classifier, or the R2 of a regressor."""
        from sklearn.metrics import accuracy_score, r2_score

        metric = r2_score if is_regressor(self) else accuracy_score
        return float(metric(y, self.predict(X, **metadata), sample_weight=sample_weight))

    @override
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        predictor_tags = get_tags(self._predictor)
        tags.estimator_type = predictor_tags.estimator_type
        tags.target_tags.required = True
        tags.classifier_tags = predictor_tags.classifier_tags
        tags.regressor_tags = predictor_tags.regressor_tags
        return tags


class SupervisedStep(Step):
    """A transformer whose ``fit`` requires ``y``."""

    @override
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def get_step_tags(estimator: BaseEstimator) -> StepTags:
    """Return the tags of a ``Step``, or the defaults for an estimator of another library."""
    return estimator.get_step_tags() if isinstance(estimator, Step) else StepTags()


def get_notes(estimator: BaseEstimator) -> list[str]:
    """Return the notes of a fitted ``Step``. An estimator of another library has none."""
    return estimator.get_notes() if isinstance(estimator, Step) else []


def get_task(predictor: BaseEstimator) -> Task:
    """Return the task that a predictor's scikit-learn tags declare."""
    return Task.REGRESSION if is_regressor(predictor) else Task.CLASSIFICATION


def get_out_of_fold_predictions(predictor: BaseEstimator) -> np.ndarray | None:
    """Return a fitted predictor's ``out_of_fold_``, or None if it has none."""
    return predictor.out_of_fold_ if isinstance(predictor, CrossValidated) else None


def select_requested_metadata(
    estimator: BaseEstimator, method: str, metadata: dict[str, Any]
) -> dict[str, Any]:
    """Return the entries of ``metadata`` that ``method`` of ``estimator`` requests."""
    if not metadata:
        return {}
    names = get_routing_for_object(estimator).consumes(method, list(metadata))
    return {name: metadata[name] for name in names}


def iterate_estimators(value: Any, fitted: bool = False) -> Iterator[BaseEstimator]:
    """Yield the estimators in ``value``, however deeply nested.

    Args:
        value: An estimator, or any nesting of lists, tuples and dictionaries.
        fitted: Search the fitted attributes of each estimator as well as its parameters.
    """
    if isinstance(value, BaseEstimator):
        yield value
        value = vars(value) if fitted else value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from iterate_estimators(item, fitted)


def iterate_steps(value: Any, fitted: bool = False) -> Iterator[Step]:
    """Yield those of ``iterate_estimators`` that have the hooks of ``Step``."""
    return (item for item in iterate_estimators(value, fitted) if isinstance(item, Step))
