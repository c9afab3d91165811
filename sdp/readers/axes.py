"""Parsing of axis values, and heuristics that distinguish an axis from ids and other numbers."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Literal

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.notation import NUMBER

MIN_CHANNELS = 8
# Larger magnitudes are missing-value marks, and could overflow in arithmetic.
MAX_AXIS_VALUE = 1e30
# Matches the name of a column that holds a spectral axis.
AXIS_NAME = re.compile(
    r"wave ?(len|num)|raman.?shift|波长|波数"
    r"|^\W*(nm|cm-1|1/cm|[uµμ]m|wl|wvl|wave(\W+nm)?|lambda|λ)\W*$",
    re.IGNORECASE,
)

_CHANNEL = re.compile(
    rf"(x|nm|wl|wn)?[\s_]*({NUMBER})[\s_]*[(\[]?(nm|cm\^?[-\u2212]1|1/cm|[uμ]m|[muμn]?s)?[)\]]?",
    re.IGNORECASE,
)
_MAX_CHANNEL_NAME_LENGTH = 60
_PREFIXED_NUMBER = re.compile(r"([^\W\d_]+[._ #]*)([1-9]\d{2,}(?:\.\d+)?)")
_AXIS_PREFIX = re.compile(r"(x|nm|wl|wn)[ _]*", re.IGNORECASE)
_COUNTER_SCORE = 1
_INTEGER_SCORE = 2
_FRACTIONAL_SCORE = 3
_MAX_OFF_AXIS_COUNT = 8

type Numbers = Sequence[float] | np.ndarray


@lru_cache(2**14)
def parse_channel(name: str) -> tuple[float, str] | None:
    """Return the axis value and any unit in a name such as ``1100``, ``X1100`` or ``1100 nm``."""
    if len(name) > _MAX_CHANNEL_NAME_LENGTH:
        return None
    if name.isdecimal():
        return float(name), ""
    if match := _CHANNEL.fullmatch(unicodedata.normalize("NFKC", name).replace("\u2212", "-")):
        prefix, number, unit = match.groups("")
        return float(number.replace(",", ".")), unit or ("nm" if prefix.lower() == "nm" else "")
    return None


def parse_positions(names: Sequence[str]) -> np.ndarray:
    """Return the axis value in each of ``names``, or NaN where there is none."""
    return np.array([channel[0] if (channel := parse_channel(name)) else np.nan for name in names])


def strip_common_prefix(names: list[str]) -> list[str]:
    """Reduce names such as ``spc.1100`` to their numbers, if most ``names`` share that prefix."""
    if len(names) < MIN_CHANNELS:
        return names
    matches = [_PREFIXED_NUMBER.fullmatch(name) for name in names]
    prefixes = Counter(match[1] for match in matches if match)
    prefix, count = prefixes.most_common(1)[0] if prefixes else ("", 0)
    if count < max(MIN_CHANNELS, len(names) / 2) or _AXIS_PREFIX.fullmatch(prefix):
        return names
    return [
        match[2] if match and match[1] == prefix else name
        for match, name in zip(matches, names, strict=True)
    ]


def score_axis(numbers: Numbers) -> int:
    """Score how much ``numbers`` resemble an axis, from 0 to 3.

    The score is 0 unless they are strictly monotonic with mostly even steps. It is then 1 for a
    counter, 2 for other integers and 3 for fractional numbers.
    """
    if len(numbers) < 3 or not (np.abs(numbers) < MAX_AXIS_VALUE).all():
        return 0
    steps = np.diff(numbers) * np.sign(numbers[1] - numbers[0])
    if (steps <= 0).any() or np.median(np.abs(np.diff(np.log(steps)))) > 0.4:
        return 0
    if np.any(np.mod(numbers, 1)):
        return _FRACTIONAL_SCORE
    is_counting = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return _COUNTER_SCORE if is_counting else _INTEGER_SCORE


def is_counter(numbers: Numbers) -> bool:
    """Return whether ``numbers`` count up from 0 or 1."""
    return score_axis(numbers) == _COUNTER_SCORE


def is_reciprocal(axis: np.ndarray, other: np.ndarray) -> bool:
    """Return whether two axes are the same channels as wavelengths and as wavenumbers."""
    products = axis * other
    return bool(np.allclose(products, products[0], rtol=0.02, atol=0))


def make_time_axis(path: Path, times: np.ndarray, interval: float | None = None) -> np.ndarray:
    """Return an even axis for the rounded sample ``times`` of a waveform.

    Args:
        path: The file, for error messages.
        times: The time of each sample as written.
        interval: The stated time between samples. It is ignored if ``times`` contradict it, as
            after decimation.
    """
    if not (np.abs(times) < MAX_AXIS_VALUE).all() or (np.diff(times) < 0).any():
        raise InputError(f"{path}: its times do not ascend. Export one waveform to each file.")
    indices = np.arange(len(times))
    duration = times[-1] - times[0]
    # Times may be written with as few as three significant digits.
    tolerance = 0.01 * np.abs(times).max()
    if not interval or abs(interval * indices[-1] - duration) > tolerance:
        interval = duration / indices[-1]
    if (
        interval < 1 / MAX_AXIS_VALUE
        or np.abs(times - times[0] - interval * indices).max() > tolerance + interval / 2
    ):
        raise InputError(f"{path}: its times are not evenly spaced. Export it again.")
    # The trigger falls anywhere between two samples. Starting at a whole number of intervals gives
    # all captures with the same settings the same axis.
    return (np.floor(times[0] / interval + 0.05) + indices) * interval


def infer_layout(
    path: Path, first_row: Numbers, first_column: Numbers
) -> Literal["rows", "columns"]:
    """Return whether scans are rows or columns, by which edge of the table resembles an axis."""
    row_score = score_axis(first_row)
    column_score = score_axis(first_column)
    # The edge with the higher score must also be the longer one, unless the other is a counter.
    is_conflicting = (row_score - column_score) * (len(first_row) - len(first_column)) <= 0
    if (min(row_score, column_score) > _COUNTER_SCORE and is_conflicting) or (
        row_score == column_score != 0
    ):
        raise make_layout_error(path)
    return "columns" if column_score > row_score else "rows"


def make_layout_error(path: Path) -> InputError:
    """Return the error for a table whose scans could be either its rows or its columns."""
    return InputError(
        f"{path}: the scans could be its rows or its columns. "
        "Pass `layout='rows'` or `layout='columns'`."
    )


def find_off_axis_indices(axis: np.ndarray) -> list[int]:
    """Return the indices of numbers, such as years, at the ends of an even axis but not on it."""
    margin = min(_MAX_OFF_AXIS_COUNT, (len(axis) - MIN_CHANNELS) // 2)
    core = axis[margin:-margin]
    if margin < 1 or not score_axis(core):
        return []
    # Grow the axis outwards from its core, by each number that is about one step from it.
    off_axis = []
    on_axis = np.sort(core).tolist()
    for index in [*range(margin - 1, -1, -1), *range(len(axis) - margin, len(axis))]:
        rank = bisect_left(on_axis, axis[index])
        gap = min(abs(x - axis[index]) for x in on_axis[max(0, rank - 1) : rank + 1])
        step = median(b - a for a, b in pairwise(on_axis[max(0, rank - 4) : rank + 4]))
        min_gap_in_steps = 0.2 if rank in (0, len(on_axis)) else 0.7
        if min_gap_in_steps * step <= gap <= 5 * step:
            on_axis.insert(rank, axis[index])
        else:
            off_axis.append(index)
    # A longer run beyond a gap is a separate band, unless it consists of years.
    are_years = all(1900 < x < 2100 and x % 1 == 0 for x in axis[off_axis])
    return off_axis if len(off_axis) <= 3 or (are_years and len(off_axis) < margin) else []
