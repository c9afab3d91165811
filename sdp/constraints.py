"""Parameter constraints, in the form of scikit-learn's ``_parameter_constraints``."""

from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

type Constraints = dict[str, list[Any]]

BOOLEAN, SEQUENCE = "boolean", "array-like"
ESTIMATOR = HasMethods(["fit"])
POSITIVE_INTEGER = Interval(Integral, 1, None, closed="left")
NON_NEGATIVE_INTEGER = Interval(Integral, 0, None, closed="left")
POSITIVE_NUMBER = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE_NUMBER = Interval(Real, 0, None, closed="left")
FRACTION = Interval(Real, 0, 1, closed="both")
POSITIVE_FRACTION = Interval(Real, 0, 1, closed="right")
SEED = [NON_NEGATIVE_INTEGER, None]


def require_at_least(minimum: int) -> Interval:
    """Return the constraint of an integer that is ``minimum`` or more."""
    return Interval(Integral, minimum, None, closed="left")


def require_one_of(*options: str) -> StrOptions:
    """Return the constraint of a string that is one of ``options``."""
    return StrOptions(set(options))
