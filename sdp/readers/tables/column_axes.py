"""The axis columns of a table whose scans are columns."""

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import (
    AXIS_NAME,
    MAX_AXIS_VALUE,
    MIN_CHANNELS,
    is_counter,
    is_reciprocal,
    make_layout_error,
    score_axis,
)
from sdp.readers.numeric_block import NumericBlock
from sdp.readers.options import NoScansError, ReadOptions
from sdp.readers.tables.text_rows import split_full_rows

_MAX_OVERLAP_COUNT = 4


def find_axis_column(block: NumericBlock) -> int:
    """Return the first column that is named as an axis, or else the first that is no index."""
    for row in reversed(split_full_rows(block, block.lines_above)):
        for column, name in enumerate(row):
            is_named = AXIS_NAME.search(name) or name.lower() == "label"
            if is_named and (column == 0 or score_axis(block.values[:, column])):
                return column
    has_index = block.width > 2 and is_counter(block.values[:, 0])
    return int(has_index and score_axis(block.values[:, 1]) > 0)


def assign_axis_columns(block: NumericBlock, names: list[str], axis_column: int) -> dict[int, int]:
    """Return the axis column of each value column: the nearest one on its left."""
    assignments = {}
    current_axis = axis_column
    axis_has_values = False
    repeats_axis = (block.values == block.values[:, [axis_column]]).all(axis=0)
    for column, name in enumerate(names):
        values = block.values[:, column]
        is_index = column < axis_column and (np.diff(values) == 1).all()
        is_spacer = not name and np.isnan(values).all()
        if column == axis_column or is_index or is_spacer:
            continue
        if not AXIS_NAME.search(name) and not repeats_axis[column]:
            assignments[column] = current_axis
            axis_has_values = True
        elif axis_has_values:
            current_axis = column
            axis_has_values = False
    return assignments


def validate_axis(block: NumericBlock, column: int, is_stated: bool) -> tuple[str, ...]:
    """Raise unless a column is an axis. Return a note if its rows are out of order.

    With ``is_stated``, the table or an option states that it is one, so its steps may be uneven.
    """
    filled = ~np.isnan(block.values[:, column])
    axis = block.values[filled, column]
    line_numbers = block.line_numbers[filled]
    distinct = np.unique(axis)
    if len(distinct) < 2 or np.abs(axis).max() > MAX_AXIS_VALUE:
        raise _make_axis_error(block, "")
    steps = np.diff(axis)
    steps = steps if (steps > 0).sum() >= (steps < 0).sum() else -steps
    reversals = steps < 0
    if not reversals.any():
        if not is_stated and not score_axis(distinct):
            raise _make_axis_error(block, "")
        return ()
    sorted_steps = np.diff(np.sort(axis))
    is_shuffled = 0 < sorted_steps.max() < 3 * sorted_steps.min()
    is_overlap = (
        reversals.sum() <= _MAX_OVERLAP_COUNT
        and -steps.min() < 0.1 * np.ptp(axis)
        and steps.max() < 3 * np.median(steps)
    )
    if is_stated and (is_shuffled or is_overlap):
        return ("The rows were sorted by their axis values.",)
    raise _make_axis_error(block, f" at line {line_numbers[reversals.argmax() + 1]}")


def validate_orientation(block: NumericBlock, has_names: bool) -> None:
    """Raise if a first column of unknown meaning may hold the ids of scans in rows."""
    ids = block.values[:, 0]
    values = block.values[:, 1:]
    if values.shape[1] < MIN_CHANNELS or (ids % 1).any():
        return
    # Scans share a shape, so the channels' means differ more than the scans' means.
    with np.errstate(all="ignore"):
        has_row_shape = values.mean(axis=0).var() > values.mean(axis=1).var()
    is_consecutive = np.median(np.diff(ids)) == 1
    if (is_consecutive and has_row_shape) or (is_counter(ids) and not has_names):
        raise make_layout_error(block.path)


def align_columns(
    block: NumericBlock, axis_columns: dict[int, int], x_unit: str | None, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Return the axis, the scans, and a note if some had to be resampled to the first one's axis.

    Args:
        block: The numbers.
        axis_columns: The axis column of each selected value column.
        x_unit: The unit of the axes, for ``options.range``.
        options: The reading options.
    """
    columns = list(axis_columns)
    axes = {column: block.values[:, column] for column in axis_columns.values()}
    if any((np.abs(axis) > MAX_AXIS_VALUE).any() or np.isnan(axis).all() for axis in axes.values()):
        raise InputError(f"{block.path} has an axis column with no valid values. Export it again.")
    first_axis, *other_axes = axes.values()
    if all(
        np.array_equal(first_axis, other) or is_reciprocal(first_axis, other)
        for other in other_axes
    ):
        values = block.values.take(columns, axis=1)
        # The rows of a longer column that is not selected, such as a baseline, are empty here.
        is_filled = ~(np.isnan(first_axis) & np.isnan(values).all(axis=1))
        if (is_missing := np.isnan(first_axis) & is_filled).any():
            line = block.line_numbers[is_missing.argmax()]
            raise InputError(f"{block.path}, line {line} has no axis value. Put a number there.")
        return first_axis[is_filled], values.compress(is_filled, axis=0).T, ()

    axis = np.sort(first_axis[~np.isnan(first_axis)])
    axis = axis[options.get_channel_mask(axis, x_unit)]
    scans = []
    is_resampled = False
    for column, axis_column in axis_columns.items():
        order = np.argsort(axes[axis_column])[: np.count_nonzero(~np.isnan(axes[axis_column]))]
        scan_axis = axes[axis_column][order]
        if not _covers_same_interval(scan_axis, axis, options.get_channel_mask(scan_axis, x_unit)):
            low, high = max(map(np.nanmin, axes.values())), min(map(np.nanmax, axes.values()))
            hint = (
                f"Keep their common part with `range=({low:g}, {high:g})`, or save"
                if low < high
                else "Save"
            )
            raise InputError(
                f"{block.path} has scans on different axes. {hint} each axis in its own file."
            )
        is_resampled |= not np.isin(axis, scan_axis).all()
        scans.append(np.interp(axis, scan_axis, block.values[order, column]))
    note = "Scans were resampled to the axis of the first scan of their file."
    return axis, np.array(scans), (note,) if is_resampled else ()


def _covers_same_interval(scan_axis: np.ndarray, axis: np.ndarray, selected: np.ndarray) -> bool:
    """Return whether the ``selected`` part of ``scan_axis`` starts and ends where ``axis`` does."""
    if len(axis) < 2 or selected.sum() < 2:
        return False
    step = max(np.median(np.diff(axis)), np.median(np.diff(scan_axis)))
    is_covered = scan_axis[0] - axis[0] < step / 2 and axis[-1] - scan_axis[-1] < step / 2
    return is_covered and np.allclose(
        scan_axis[selected][[0, -1]], axis[[0, -1]], rtol=0, atol=step
    )


def _make_axis_error(block: NumericBlock, location: str) -> InputError:
    return NoScansError(
        f"{block.path}: no header row was found, and the first column is not an axis: it does not "
        f"ascend or descend steadily{location}. Name the channels by their axis values, or give "
        "each channel one row."
    )
