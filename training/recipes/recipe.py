"""Recipes: the YAML files of scikit-learn steps that define the methods."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, fields
from importlib import import_module
from pathlib import Path
from typing import Any

from jsonargparse import ArgumentError, ArgumentParser
from sklearn.base import BaseEstimator, clone, is_outlier_detector, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from baselines.ensemble import Blend
from sdp.base import get_step_tags, iterate_estimators
from sdp.exceptions import InputError
from sdp.feature_selection.cluster_filter import ClusterFilter
from sdp.pipeline import Chain
from sdp.preprocessing.outliers import ClassOutliers
from sdp.signals import SignalSet
from sdp.task import Task
from training.recipes.catalog import RECIPE_DIRECTORY, list_methods
from training.recipes.lightning_config import convert_lightning_config, is_lightning_config
from training.recipes.schema import read_yaml, validate_entries
from training.serialization.registry import PACKAGES, find_class, list_parameters

type Method = str | Path | Recipe | BaseEstimator

DEFAULT_METHOD = "auto"
# These are accepted without importing the network, which would load torch.
_NETWORK_PARAMETERS = {"epochs", "weights", "accelerator"}
_ROLES = {Task.CLASSIFICATION: "classifier", Task.REGRESSION: "regressor"}


@dataclass(frozen=True)
class Recipe:
    """A method's steps, each a class path, a ``class_path`` with ``init_args``, or an estimator.

    Args:
        name: The method's name in tables and reports.
        description: One line for the report.
        steps: The steps before the predictor.
        waveform_steps: The steps that replace those if the scans are waveforms.
        classifier: The predictor for classification.
        regressor: The predictor for regression.
        blend: Methods to blend, instead of any steps. Those that support the task take part.
        regression_steps: The steps that replace ``steps`` in regression.
    """

    name: str
    description: str = ""
    steps: list[Any] = field(default_factory=list)
    waveform_steps: list[Any] | None = None
    classifier: Any = None
    regressor: Any = None
    blend: list[str] = field(default_factory=list)
    regression_steps: list[Any] | None = None

    def supports_task(self, task: Task) -> bool:
        """Return whether the method has a predictor for ``task``."""
        return self._get_predictor(task) is not None or bool(self._list_members(task))

    def build_chain(self, signals: SignalSet, **parameters: Any) -> Chain:
        """Return an unfitted chain for ``signals``.

        Args:
            signals: The scans whose task, axis and signal type configure the steps.
            **parameters: Values for every step that has a parameter of that name.
        """
        task = signals.task
        if not self.supports_task(task):
            raise InputError(
                f"Method '{self.name}' does not support {task}, which is the task of "
                f"{signals.source}. Choose another method."
            )
        if self.blend:
            members = {
                member.name: member.build_chain(signals, **parameters)
                for member in self._list_members(task)
            }
            return Chain([Blend(members)]).configure(**parameters)
        steps = self._get_steps(signals)
        chain = Chain([self._build_step(step) for step in [*steps, self._get_predictor(task)]])
        chain.configure_for_signals(signals).configure(**parameters)
        self._validate_roles(chain, task)
        chain.require_channel_count(get_step_tags(chain.steps[-1]).min_channel_count)
        return chain

    def build_preprocessing(self) -> list[BaseEstimator]:
        """Return the unfitted ``steps``."""
        return [self._build_step(step) for step in self.steps]

    def get_classifier_parameters(self) -> dict[str, Any]:
        """Return the classifier's parameters, which may include those of a dot pattern."""
        return {} if self.classifier is None else self._build_step(self.classifier).get_params()

    def describe(self) -> dict[str, Any]:
        """Return the fields as plain values, with each estimator as its ``repr``."""
        return {item.name: _describe_value(getattr(self, item.name)) for item in fields(self)}

    def _get_steps(self, signals: SignalSet) -> list[Any]:
        if self.waveform_steps and signals.is_waveform:
            return self.waveform_steps
        if self.regression_steps is not None and signals.task == Task.REGRESSION:
            return self.regression_steps
        return self.steps

    def _get_predictor(self, task: Task) -> Any:
        return self.regressor if task == Task.REGRESSION else self.classifier

    def _list_members(self, task: Task) -> list[Recipe]:
        if self.blend and (self.steps or self.classifier or self.regressor):
            raise InputError(f"The recipe '{self.name}' has a blend and steps. Keep only one.")
        members = [load_recipe(name) for name in self.blend]
        for member in members:
            if member.blend:
                raise InputError(
                    f"'{member.name}' is a blend itself. List its methods in '{self.name}'."
                )
        return [member for member in members if member.supports_task(task)]

    def _validate_roles(self, chain: Chain, task: Task) -> None:
        *preprocessing_steps, predictor = chain.steps
        for step in preprocessing_steps:
            if not hasattr(step, "transform") and not is_outlier_detector(step):
                raise self._make_role_error(step, "transformer")
        if get_tags(predictor).estimator_type != _ROLES[task]:
            raise self._make_role_error(predictor, _ROLES[task])

    def _make_role_error(self, step: BaseEstimator, role: str) -> InputError:
        return InputError(f"In the recipe '{self.name}', {type(step).__name__} must be a {role}.")

    def _build_step(self, step: Any) -> BaseEstimator:
        if isinstance(step, BaseEstimator):
            return clone(step)
        parser = ArgumentParser(exit_on_error=False)
        parser.add_argument("--step", type=BaseEstimator)
        try:
            return parser.instantiate(parser.parse_object({"step": deepcopy(step)})).step
        except (ArgumentError, TypeError) as error:
            raise InputError(f"The recipe '{self.name}' has an invalid step: {error}") from error


def load_recipe(method: Method) -> Recipe:
    """Return the recipe of a method.

    Args:
        method: The name of a shipped recipe, the path of a recipe file or of a config of
            ``sdp-lightning``, a ``Recipe``, or a scikit-learn estimator, ``Pipeline`` or ``Chain``.

    Raises:
        InputError: There is no such method, or its file is invalid.
    """
    if isinstance(method, Recipe):
        return method
    if isinstance(method, BaseEstimator):
        return _wrap_estimator(method)
    if is_checkpoint_path(method):
        raise InputError(
            f"{method} is a checkpoint, which is trained already. To train the same method again, "
            "give the config.yaml of its run."
        )
    path = RECIPE_DIRECTORY / f"{method}.yaml" if method in list_methods() else Path(method)
    if not path.is_file():
        raise InputError(
            f"There is no method '{method}'. Choose from {', '.join(list_methods())}, "
            "or give the path of a recipe file."
        )
    entries = read_yaml(path)
    if not is_lightning_config(entries):
        return parse_recipe(path, {"name": path.stem, **entries})
    entries = convert_lightning_config(path, entries)
    if not entries["steps"]:
        entries["steps"] = make_default_steps(Task.CLASSIFICATION)
        entries["regression_steps"] = make_default_steps(Task.REGRESSION)
    return parse_recipe(path, entries)


def is_checkpoint_path(method: Method) -> bool:
    """Return whether ``method`` names a Lightning checkpoint."""
    return isinstance(method, str | Path) and Path(method).suffix == ".ckpt"


def make_default_steps(task: Task) -> list[BaseEstimator]:
    """Return the steps of a Lightning run that names none: those of ``sdp-paper`` for ``task``."""
    steps = load_recipe("sdp-paper").build_preprocessing()
    if task == Task.CLASSIFICATION:
        return steps
    return [step for step in steps if not isinstance(step, ClassOutliers | ClusterFilter)]


def parse_recipe(path: Path, entries: dict[str, Any]) -> Recipe:
    """Return the recipe that ``entries`` of the file at ``path`` describe."""
    validate_entries(path, Recipe, entries)
    return Recipe(**entries)


def validate_parameter_names(parameters: dict[str, Any], chains: list[Chain]) -> None:
    """Raise for a name that no step of ``chains`` has, and no estimator of this project."""
    unknown_names = parameters.keys() - _NETWORK_PARAMETERS
    for estimator in iterate_estimators(chains):
        unknown_names -= estimator.get_params(deep=False).keys()
    for class_name in (name for package in PACKAGES for name in import_module(package).__all__):
        if not unknown_names:
            return
        found = find_class(class_name)
        if found and issubclass(found, BaseEstimator):
            unknown_names -= set(list_parameters(found))
    if unknown_names:
        raise InputError(f"No step has a parameter '{min(unknown_names)}'. Check its spelling.")


@contextmanager
def wrap_method_errors(method_name: str) -> Iterator[None]:
    """Turn a step's ``ValueError`` into an ``InputError`` that names the method."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"Method '{method_name}' cannot run on these data: {error} Check its parameters."
        ) from error


def _wrap_estimator(estimator: BaseEstimator) -> Recipe:
    steps = [estimator]
    if isinstance(estimator, Chain):
        steps = list(estimator.steps)
    elif isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps if isinstance(step, BaseEstimator)]
    *preprocessing_steps, predictor = steps
    role = "regressor" if is_regressor(predictor) else "classifier"
    description = " ".join(repr(estimator).split())
    return Recipe(type(predictor).__name__, description, preprocessing_steps, **{role: predictor})


def _describe_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_describe_value(item) for item in value]
    return repr(value) if isinstance(value, BaseEstimator) else value
