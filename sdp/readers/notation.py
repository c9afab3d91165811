"""The notation of numbers in text: decimal marks, thousands separators and missing values."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from sdp.exceptions import InputError

NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
THOUSANDS_HINT = (
    "It may be a number with decimals or thousands. "
    "Save the table with decimal points and no thousands separators."
)

_NUMBER = re.compile(NUMBER, re.IGNORECASE)
_MISSING_VALUE = re.compile(
    r"|[-+]?(nan|inf|infinity|∞|1[.,]#\w+)|n/?a|null|none|\?|-+|\*+|#[a-z/0]+[!?]?", re.IGNORECASE
)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# A whole cell such as 1,234.5 or 1.234,5, or one with a no-break space between thousands.
_GROUPED_NUMBER = re.compile(
    r"""(?:^|["\t;|]) *-?([1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+"""
    r"""|(?:[\xa0\u202f']\d{3})+(?:[.,]\d+)?)) *(?:["\t;|]|$)"""
)
_COMPARED_NUMBER_COUNT = 20


def is_number(cell: str) -> bool:
    """Return whether ``cell`` is a finite number with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(cell))


def parse_number(cell: str) -> float | None:
    """Return the number in ``cell``, NaN for a missing-value mark, or None for other text."""
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if _NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    return math.nan if _MISSING_VALUE.fullmatch(cell) else None


def find_ambiguous_number(cells: Sequence[str]) -> str | None:
    """Return a cell whose comma or point may separate thousands, or None.

    That is ``1,234`` unless another cell shows that commas are decimal marks, and ``1.234`` if one
    does, unless another cell shows that points are decimal marks too.
    """
    with_comma = [cell for cell in cells if "," in cell and _DECIMAL_COMMA.fullmatch(cell)]
    if not with_comma:
        return None
    with_point = [cell for cell in cells if "." in cell and is_number(cell)]
    for candidates in (with_comma, with_point):
        if candidates and all(map(_THOUSANDS_GROUP.fullmatch, candidates)):
            return candidates[0]
    return None


def infer_decimal_mark(path: Path, cells: Sequence[str]) -> str:
    """Return the decimal mark of the numeric ``cells``. Raise if one of them is ambiguous."""
    if ambiguous := find_ambiguous_number(cells):
        raise InputError(f"{path} holds '{ambiguous}'. {THOUSANDS_HINT}")
    return "," if any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def validate_no_digit_groups(path: Path, lines: Iterable[str]) -> None:
    """Raise if a cell of ``lines`` is a number with thousands separators."""
    for line in lines:
        if (match := _GROUPED_NUMBER.search(line)) and match[1] != line.strip():
            raise InputError(
                f"{path} holds '{match[1]}'. Save the table without thousands separators."
            )


def validate_last_number(path: Path, numbers: Sequence[str]) -> None:
    """Raise if the last of ``numbers`` has fewer decimals than the fixed count of the others.

    Call it for a file that does not end with a line break.
    """
    *previous, last = (
        len(re.split("[.,]", f"{number}.")[1]) for number in numbers[-_COMPARED_NUMBER_COUNT:]
    )
    if len(previous) == _COMPARED_NUMBER_COUNT - 1 and last < min(previous) == max(previous):
        raise InputError(f"{path} is truncated in its last number. Copy it again.")
