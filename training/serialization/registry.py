"""The classes that a model file may hold, and the state that each of them stores."""

from dataclasses import fields
from functools import cache
from importlib import import_module
from inspect import get_annotations, signature

from sklearn.base import BaseEstimator

from sdp.records import RECORD_CLASSES

PACKAGES = ("sdp", "baselines", "training")
# Estimators of other libraries whose whole state is public arrays, which outlast their versions.
PLAIN_ESTIMATOR_MODULES = {
    "MinMaxScaler": "sklearn.preprocessing",
    "StandardScaler": "sklearn.preprocessing",
    "PCA": "sklearn.decomposition",
    "PiecewiseDirectStandardization": "chemotools.adaptation",
    "SpectralSpaceTransform": "chemotools.adaptation",
}


def find_class(name: str) -> type | None:
    """Return the registered record or the exported estimator with this name, or None."""
    if name in RECORD_CLASSES:
        return RECORD_CLASSES[name]
    packages = [package for package in PACKAGES if name in import_module(package).__all__]
    module_name = packages[0] if packages else PLAIN_ESTIMATOR_MODULES.get(name)
    found = getattr(import_module(module_name), name) if module_name else None
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


@cache
def list_parameters(stored_class: type) -> tuple[str, ...]:
    """Return the fields of a record, or the constructor parameters of an estimator."""
    if issubclass(stored_class, BaseEstimator):
        return tuple(signature(stored_class).parameters)
    return tuple(field.name for field in fields(stored_class))


@cache
def list_fitted_attributes(stored_class: type) -> tuple[str, ...]:
    """Return the names that end in an underscore and are annotated in the class or its bases."""
    names = {name for base in stored_class.__mro__ for name in get_annotations(base)}
    return tuple(sorted(filter(is_fitted_attribute, names)))


def is_fitted_attribute(name: str) -> bool:
    """Return whether ``name`` follows scikit-learn's convention for a fitted attribute."""
    return name.endswith("_") and not name.startswith("_")
