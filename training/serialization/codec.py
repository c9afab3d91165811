"""Conversion between live objects and the stored tree."""

import re
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sdp.exceptions import InputError
from training.serialization.registry import (
    PLAIN_ESTIMATOR_MODULES,
    find_class,
    is_fitted_attribute,
    list_fitted_attributes,
    list_parameters,
)
from training.serialization.tree import ForeignObject, State, StoredObject

# Beyond what skops itself trusts: classes, and the univariate scores of SelectKBest and the like.
_TRUSTED_NAMES = re.compile(
    r"(sklearn|chemotools)(\.(?!externals|tests|__)\w+)+\.[A-Z]\w*"
    r"|sklearn\.calibration\._[A-Z]\w*"
    r"|sklearn\.feature_selection\.\w+\.(chi2|r_regression|(f|mutual_info)_(classif|regression))"
)
# scikit-learn validates the input against these only if they are present.
_OPTIONAL_ATTRIBUTES = {"feature_names_in_", "n_features_in_"}


def encode_value(value: Any) -> Any:
    """Return the stored tree of ``value``."""
    match value:
        case np.generic():
            return value.item()
        case Enum():
            return value.value
        case None | str() | int() | float() | np.ndarray():
            return value
        case Path():
            return str(value)
        case list():
            return [encode_value(item) for item in value]
        case tuple():
            return tuple(encode_value(item) for item in value)
        case dict():
            return {key: encode_value(item) for key, item in value.items()}
    class_name = type(value).__name__
    if find_class(class_name) is type(value):
        return StoredObject(class_name, encode_value(_get_state(value)))

    import skops.io

    data = skops.io.dumps(value)
    _list_trusted_types(data)
    return ForeignObject(data)


def decode_value(tree: Any, is_fitted: bool = False) -> Any:
    """Return the value of a stored tree in the current format.

    Args:
        tree: The stored tree.
        is_fitted: Whether the estimators directly in ``tree`` must be fitted.

    Raises:
        InputError: The tree holds an unknown class, or an object with missing state.
    """
    match tree:
        case StoredObject():
            return _decode_object(tree, is_fitted)
        case ForeignObject(data):
            import skops.io

            return skops.io.loads(data, trusted=_list_trusted_types(data))
        case list():
            return [decode_value(item, is_fitted) for item in tree]
        case tuple():
            return tuple(decode_value(item, is_fitted) for item in tree)
        case dict():
            return {key: decode_value(item, is_fitted) for key, item in tree.items()}
    return tree


def _get_state(value: Any) -> State:
    stored_class: type = type(value)
    class_name, attributes = stored_class.__name__, vars(value)
    if class_name in PLAIN_ESTIMATOR_MODULES:
        return attributes
    state = {name: attributes[name] for name in list_parameters(stored_class)}
    state |= {name: item for name, item in attributes.items() if is_fitted_attribute(name)}
    missing, unexpected = _compare_state(stored_class, state, is_fitted=False)
    if missing or unexpected:
        raise TypeError(
            f"The fitted attributes of {class_name} differ from those annotated in its class body. "
            f"Missing: {missing}. Not annotated: {unexpected}."
        )
    return state


def _decode_object(stored: StoredObject, is_fitted: bool) -> Any:
    stored_class = find_class(stored.class_name)
    if stored_class is None:
        raise InputError(f"It holds the unknown step '{stored.class_name}'. Upgrade sdp-spectra.")
    if stored.class_name not in PLAIN_ESTIMATOR_MODULES:
        missing, unexpected = _compare_state(stored_class, stored.state, is_fitted)
        if missing or unexpected:
            problem = f"lacks '{missing[0]}'" if missing else f"has the unknown '{unexpected[0]}'"
            raise InputError(
                f"It is damaged: its {stored.class_name} {problem}. Copy or train it again."
            )
    if not issubclass(stored_class, BaseEstimator):
        return stored_class(**decode_value(stored.state, is_fitted=True))
    estimator: BaseEstimator = object.__new__(stored_class)
    for name, item in stored.state.items():
        vars(estimator)[name] = decode_value(item, is_fitted_attribute(name))
    return estimator


def _compare_state(
    stored_class: type, state: State, is_fitted: bool
) -> tuple[list[str], list[str]]:
    """Return the names that ``state`` lacks, and those that the class does not declare."""
    expected = set(list_parameters(stored_class))
    if is_fitted or any(map(is_fitted_attribute, state)):
        expected.update(list_fitted_attributes(stored_class))
    names = state.keys() - _OPTIONAL_ATTRIBUTES
    return sorted(expected - _OPTIONAL_ATTRIBUTES - names), sorted(names - expected)


def _list_trusted_types(data: bytes) -> list[str]:
    """Return the types that skops asks about, and raise if any of them is not trusted."""
    import skops.io

    names = skops.io.get_untrusted_types(data=data)
    for name in names:
        if not _TRUSTED_NAMES.fullmatch(name):
            raise InputError(
                f"A model file cannot hold '{name}' safely. "
                "Use steps from sdp-spectra, scikit-learn or chemotools."
            )
    return names
