"""A pipeline whose steps may drop training rows."""

from collections import Counter
from copy import copy
from dataclasses import replace
from itertools import takewhile
from typing import Any, ClassVar, Self, override

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_outlier_detector, is_regressor
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from sdp.base import (
    DataProperties,
    InputValidator,
    MetaEstimator,
    get_notes,
    get_step_tags,
    get_task,
    iterate_estimators,
    iterate_steps,
    select_requested_metadata,
)
from sdp.cache import Cache
from sdp.constraints import SEED, Constraints
from sdp.model_selection import VALIDATION_FRACTION, make_holdout_mask
from sdp.preprocessing.derivatives import get_uneven_positions
from sdp.signals import SignalSet


class Chain(MetaEstimator):
    """A pipeline whose steps may drop training rows, and whose predictor may use validation rows.

    Per-scan metadata, such as ``groups`` or ``thickness``, goes to the steps that request it
    through scikit-learn's metadata routing. Steps are named as in ``make_pipeline``, so a search
    addresses their parameters as ``view__name`` or ``shrinkagelda__shrinkage``.

    Args:
        steps: Outlier detectors and transformers, usually followed by one predictor.
        random_state: Seed for choosing validation specimens when none are given.

    Attributes:
        steps_: The fitted clones of ``steps``.
        training_mask_: The rows that the last step was fitted on.
        validation_mask_: The rows that were held out for validation.
    """

    __metadata_request__fit: ClassVar = {"groups": True, "cache": True}
    _parameter_constraints: ClassVar[Constraints] = {"steps": [list, tuple], "random_state": SEED}
    steps_: list[BaseEstimator]
    training_mask_: np.ndarray
    validation_mask_: np.ndarray

    def __init__(self, steps: list[BaseEstimator], random_state: int | None = 0) -> None:
        self.steps = steps
        self.random_state = random_state

    @property
    def needs_validation(self) -> bool:
        """Whether the last step requests validation rows."""
        predictor = self.steps[-1]
        is_requested = bool(select_requested_metadata(predictor, "fit", {"X_val": None}))
        return is_requested and get_step_tags(predictor).uses_validation

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of the probabilities."""
        return self.steps_[-1].classes_

    @property
    def cv_loss_(self) -> float:
        """The predictor's own cross-validated loss."""
        return self.steps_[-1].cv_loss_

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        *,
        validation: np.ndarray | None = None,
        cache: Cache | None = None,
        **metadata: Any,
    ) -> Self:
        """Fit each step in turn.

        Args:
            X: One row a scan.
            y: Labels or targets.
            groups: Specimen ids. No inner split separates the scans of one specimen.
            validation: A mask of the rows that no step is fitted on.
            cache: Where slow steps keep finished work.
            **metadata: Other per-scan arrays, each of which some step must request.
        """
        self.fit_prepare(X, y, groups, validation=validation, cache=cache, **metadata)
        return self

    def fit_prepare(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        *,
        validation: np.ndarray | None = None,
        cache: Cache | None = None,
        **metadata: Any,
    ) -> np.ndarray:
        """Fit as ``fit`` does, and return the rows as the predictor receives them in training."""
        self._validate_params()
        unexpected_names = metadata.keys() - self.select_metadata(metadata).keys()
        if unexpected_names:
            raise TypeError(
                f"Chain.fit() got an unexpected keyword argument '{min(unexpected_names)}'"
            )
        if groups is not None:
            check_consistent_length(X, groups)
            groups = metadata["groups"] = np.asarray(groups)
        X, y = validate_data(self, X, y)
        if is_regressor(self):
            y = y.astype(float)
        if validation is None:
            validation = self._make_validation_mask(y, groups)

        validation = np.asarray(validation, dtype=bool)
        check_consistent_length(X, validation)
        is_training = ~validation
        self.steps_ = self._clone_steps()
        for step in self.steps_:
            arguments = {
                name: np.asarray(column)[is_training]
                for name, column in select_requested_metadata(step, "fit", metadata).items()
            }
            if is_outlier_detector(step):
                labels = step.fit_predict(X[is_training], y[is_training], **arguments)
                is_training[is_training] = labels == 1
                continue
            optional: dict[str, Any] = {} if cache is None else {"cache": cache}
            if validation.any():
                optional |= {"X_val": X[validation], "y_val": y[validation]}
            arguments |= select_requested_metadata(step, "fit", optional)
            rows = slice(None) if is_training.all() else is_training
            if get_step_tags(step).cross_fits:
                out_of_fold = step.fit_transform(X[rows], y[rows], **arguments)
                X = _transform_rows(step, X, metadata)
                X[rows] = out_of_fold
                continue
            step.fit(X[rows], y[rows], **arguments)
            if not self._is_predictor(step):
                X = _transform_rows(step, X, metadata)
        self.training_mask_ = is_training
        self.validation_mask_ = validation
        return X

    def prepare(self, X: np.ndarray, **metadata: Any) -> np.ndarray:
        """Return the rows after every transformer, as the predictor receives them."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        for step in self._list_transformers():
            X = _transform_rows(step, X, metadata)
        return X

    @override
    def predict(self, X: np.ndarray, **metadata: Any) -> np.ndarray:
        """Return the class or the target of each row."""
        X = self.prepare(X, **metadata)
        predictor = self.steps_[-1]
        return predictor.predict(X, **select_requested_metadata(predictor, "predict", metadata))

    @available_if(lambda self: hasattr(self.steps[-1], "predict_proba"))
    def predict_proba(self, X: np.ndarray, **metadata: Any) -> np.ndarray:
        """Return the probability of each of ``classes_`` for each row."""
        X = self.prepare(X, **metadata)
        predictor = self.steps_[-1]
        arguments = select_requested_metadata(predictor, "predict_proba", metadata)
        return predictor.predict_proba(X, **arguments)

    def append_fitted(self, predictor: BaseEstimator, validation_mask: np.ndarray) -> Self:
        """Return a fitted chain of these steps and a ``predictor`` that was fitted on their output.

        ``validation_mask`` marks the rows that neither was fitted on.
        """
        chain = copy(self)
        chain.steps = [*self.steps, clone(predictor)]
        chain.steps_ = [*self.steps_, predictor]
        chain.validation_mask_ = validation_mask
        return chain

    def select_metadata(self, metadata: dict[str, Any]) -> dict[str, Any]:
        """Return the entries of ``metadata`` that some step requests."""
        selected: dict[str, Any] = {}
        for step in self.steps:
            for method in ("fit", "transform", "predict", "predict_proba"):
                selected |= select_requested_metadata(step, method, metadata)
        # Rows may be dropped or held out, and no step reweights the rest.
        selected.pop("sample_weight", None)
        return selected

    def get_fit_params(self, signals: SignalSet) -> dict[str, Any]:
        """Return the keywords of ``fit`` for ``signals``: ``groups`` and the requested metadata."""
        return {"groups": signals.groups, **self.select_metadata(signals.metadata)}

    def validate_training_data(self, signals: SignalSet, validation: np.ndarray) -> None:
        """Raise now what a slow predictor would raise only when it is fitted on ``signals``."""
        *preprocessing_steps, predictor = self.steps
        if not isinstance(predictor, InputValidator):
            return
        X = signals.values
        if preprocessing_steps:
            chain = Chain(preprocessing_steps, self.random_state)
            parameters = chain.get_fit_params(signals)
            X = chain.fit_prepare(X, signals.y, validation=validation, **parameters)
        predictor.validate_input(X)

    def get_variable_names(
        self, channel_names: np.ndarray, until: BaseEstimator | None = None
    ) -> np.ndarray:
        """Return the names of the variables that reach the step ``until``, or the predictor."""
        names = channel_names
        for step in takewhile(lambda step: step is not until, self._list_transformers()):
            names = step.get_feature_names_out(names)
        return names

    def get_selected_variables(self, channel_names: np.ndarray) -> list[str]:
        """Return the names of the variables that the last selector kept, if there is one."""
        from sklearn.feature_selection import SelectorMixin

        selectors = [step for step in self.steps_ if isinstance(step, SelectorMixin)]
        if not selectors:
            return []
        names = self.get_variable_names(channel_names, until=selectors[-1])
        return list(names[selectors[-1].get_support()])

    @override
    def get_notes(self) -> list[str]:
        return list(dict.fromkeys(note for step in self.steps_ for note in get_notes(step)))

    def configure(self, **parameters: Any) -> Self:
        """Set each parameter on every estimator that has it, however deeply nested."""
        for estimator in iterate_estimators(self):
            names = estimator.get_params(deep=False).keys() & parameters.keys()
            estimator.set_params(**{name: parameters[name] for name in names})
        return self

    def configure_for_signals(self, signals: SignalSet) -> Self:
        """Give every step the task and the axis of ``signals``, and the first their type."""
        task = signals.task if signals.has_y else None
        properties = DataProperties(task, get_uneven_positions(signals.axis), signals.is_waveform)
        for step in iterate_steps(self.steps):
            is_waveform = properties.is_waveform and step is self.steps[0]
            step.configure_for_data(replace(properties, is_waveform=is_waveform))
        return self

    @override
    def require_channel_count(self, count: int) -> None:
        for step in iterate_steps(self.steps):
            step.require_channel_count(count)

    @override
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters and, if ``deep``, each step and its parameters by name."""
        parameters = super().get_params(deep=False)
        if deep:
            for name, step in self._name_steps().items():
                parameters[name] = step
                parameters |= {f"{name}__{key}": value for key, value in step.get_params().items()}
        return parameters

    @override
    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. The name of a step replaces that step."""
        self.steps = parameters.pop("steps", self.steps)
        steps = self._name_steps()
        replacements = {name: parameters.pop(name) for name in steps.keys() & parameters.keys()}
        if replacements:
            steps |= replacements
            self.steps = list(steps.values())
        for key in list(parameters):
            name, _, step_key = key.partition("__")
            if name in steps:
                steps[name].set_params(**{step_key: parameters.pop(key)})
        return super().set_params(**parameters)

    @property
    @override
    def _predictor(self) -> BaseEstimator:
        return self.steps[-1]

    def _name_steps(self) -> dict[str, BaseEstimator]:
        # scikit-learn requires that set_params accepts any value, which fit then validates.
        if not isinstance(self.steps, list | tuple):
            return {}
        steps = [step for step in self.steps if isinstance(step, BaseEstimator)]
        names = [type(step).__name__.lower() for step in steps]
        totals = Counter(names)
        return {
            name if totals[name] == 1 else f"{name}-{names[: index + 1].count(name)}": step
            for index, (name, step) in enumerate(zip(names, steps, strict=True))
        }

    def _clone_steps(self) -> list[BaseEstimator]:
        steps = [clone(step) for step in self.steps]
        if is_classifier(self) or is_regressor(self):
            for step in iterate_steps(steps[:-1]):
                step.configure_for_data(DataProperties(get_task(self)))
        return steps

    def _make_validation_mask(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        if not self.needs_validation:
            return np.zeros(len(y), dtype=bool)
        return make_holdout_mask(y, groups, get_task(self), VALIDATION_FRACTION, self.random_state)

    def _is_predictor(self, step: BaseEstimator) -> bool:
        return step is self.steps_[-1] and hasattr(step, "predict")

    def _list_transformers(self) -> list[BaseEstimator]:
        return [
            step
            for step in self.steps_
            if not self._is_predictor(step) and not is_outlier_detector(step)
        ]


def _transform_rows(step: BaseEstimator, X: np.ndarray, metadata: dict[str, Any]) -> np.ndarray:
    return step.transform(X, **select_requested_metadata(step, "transform", metadata))
