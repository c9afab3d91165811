"""Roles of the blocks or columns of a file, and the selection of its result among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from sdp.exceptions import InputError

# When one measurement is stored as several quantities, the first of these is selected.
_PREFERRED_QUANTITIES = ("absorbance", "reflectance", "transmittance")
_MAX_LISTED_NAMES = 10


class Role(StrEnum):
    """What a block of values is, within a measurement."""

    RESULT = "result"
    RAW = "raw signal"  # The sample's counts, radiance or single beam.
    DARK = "dark"
    REFERENCE = "reference"
    BASELINE = "baseline"
    DEVIATION = "deviation"
    AUXILIARY = "auxiliary"  # An interferogram, a phase, a library match or a pixel index.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Block:
    """A block or column of values.

    Args:
        name: The name that ``part`` selects it by. Several blocks may share one.
        role: What it is.
        quantity: The quantity of its values, if stated, as named in ``sdp.units``.
    """

    name: str
    role: Role
    quantity: str | None = None


def select_result(
    path: Path, blocks: Sequence[Block], part: str | None
) -> tuple[list[int], tuple[str, ...]]:
    """Select the blocks that become scans.

    These are the blocks named ``part``, in any letter case. Without ``part`` they are the results
    of the preferred quantity or, if the file has no result, its raw signals or its one block of
    unknown role.

    Returns:
        Their indices, and notes for ``SignalSet.notes`` that name the other blocks. The notes do
        not contain ``path``, so that the files of a directory share them.

    Raises:
        InputError: If no block is named ``part``, or if the roles do not determine the result.
    """
    if part is None:
        selected = _select_by_role(blocks)
        problem = "does not state which of its parts is the result"
    else:
        name = part.strip().casefold()
        selected = [index for index, block in enumerate(blocks) if block.name.casefold() == name]
        problem = f"has no part '{part}'"
    if not selected:
        raise InputError(f"{path} {problem}. Select one with `part`: {_describe_blocks(blocks)}.")
    omitted_indices = set(range(len(blocks))) - set(selected)
    omitted = [blocks[index] for index in sorted(omitted_indices)]
    if not omitted:
        return selected, ()
    return selected, (f"Not read as scans: {_describe_blocks(omitted)}. `part` selects one.",)


def _select_by_role(blocks: Sequence[Block]) -> list[int]:
    """Return the indices of the result, or an empty list if it is ambiguous."""
    results, raw, unknown = (
        [index for index, block in enumerate(blocks) if block.role is role]
        for role in (Role.RESULT, Role.RAW, Role.UNKNOWN)
    )
    if unknown:
        return unknown if len(unknown) == 1 and not results and not raw else []
    candidates = results or raw
    quantities = list(dict.fromkeys(blocks[index].quantity for index in candidates))
    if len(quantities) < 2:
        return candidates
    for preferred in _PREFERRED_QUANTITIES:
        for quantity in quantities:
            if quantity and quantity.startswith(preferred):
                return [index for index in candidates if blocks[index].quantity == quantity]
    return []


def _describe_blocks(blocks: Sequence[Block]) -> str:
    names = list(dict.fromkeys(f"'{block.name}' ({block.role})" for block in blocks))
    hidden_count = len(names) - _MAX_LISTED_NAMES
    listed = ", ".join(names[:_MAX_LISTED_NAMES])
    return f"{listed} and {hidden_count} more" if hidden_count > 0 else listed
