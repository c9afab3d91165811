"""The values of the columns ``verdict`` and ``reason``."""

from enum import StrEnum


class Verdict(StrEnum):
    """How far a prediction can be relied on."""

    IDENTIFIED = "identified"
    AMBIGUOUS = "ambiguous"
    UNKNOWN = "unknown"
    INVALID = "invalid"


class Reason(StrEnum):
    """Why a valid scan is ``unknown``."""

    OUT_OF_DISTRIBUTION = "out of distribution"
    OUT_OF_RANGE = "outside the range of the targets"
    SCALE_MISMATCH = "gain or baseline differs from the references"
