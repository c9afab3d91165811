"""The reading options, and the limits on the size of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sdp.exceptions import InputError
from sdp.units import convert_axis, normalize_x_unit

MAX_SCANS = 1_000_000
MAX_CHANNELS = 500_000
MAX_VALUES = 500_000_000
# An instrument's file, a workbook or a file with scans in columns is held in memory whole.
MAX_BYTES = 2**30
FILE_NAME_ANNOTATION = "source file name"


class NoScansError(InputError):
    """A file contains no scans. In a directory with files of other types, it is skipped."""


class MissingColumnError(InputError):
    """A table lacks the column ``name``, which ``Columns`` requests."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True)
class Columns:
    """Names of metadata columns, which override the default names. Letter case is ignored.

    The default name of each column is that of its parameter.

    Args:
        sample: Column with each scan's name.
        label: Column with the class labels.
        target: Column with the regression targets.
        group: Column with the specimen ids.
        fold: Column with the index of each scan's test fold.
        genus: Column with each class's genus.
        claimed: Column with each scan's claimed class, which prediction verifies.
    """

    sample: str | None = None
    label: str | None = None
    target: str | None = None
    group: str | None = None
    fold: str | None = None
    genus: str | None = None
    claimed: str | None = None

    @property
    def specified_names(self) -> set[str]:
        """The column names that are set, in lower case."""
        names = (
            self.sample,
            self.label,
            self.target,
            self.group,
            self.fold,
            self.genus,
            self.claimed,
        )
        return {name.strip().lower() for name in names if name}


@dataclass(eq=False, kw_only=True)
class FileOptions:
    """Options for reading files. ``sdp.read`` and the data modules take them as keywords.

    Args:
        columns: Names of the metadata columns, in the table of scans or the label table.
        labels: A label table, with a row for each file. The default is ``labels.csv`` in the
            directory.
        pattern: Template of the file names, such as ``{label}_{group}_*``.
        encoding: Encoding of text files.
        layout: Whether scans are ``rows`` or ``columns``. The default is to infer it.
        part: The sheet of a workbook, the variable of a MATLAB or NumPy file, or the block or
            column of an instrument's file.
        x_unit: Unit of the axis, for files that do not state it.
        y_unit: Quantity of the values, for files that do not state it.
        to: Quantity to convert the values to.
        range: The axis interval to keep, as ``(low, high)``, or a sequence of such intervals.
        splice: Correct the steps between detectors after these axis values or, if the tuple is
            empty, at the joins that each file states.
        average: Average the replicate scans of each specimen.
        independent: State that no two scans are of one specimen, so that only a ``group`` or
            ``specimen`` column groups scans.
    """

    columns: Columns = Columns()
    labels: str | Path | None = None
    pattern: str | None = None
    encoding: str = "utf-8"
    layout: Literal["rows", "columns"] | None = None
    part: str | None = None
    x_unit: str | None = None
    y_unit: str | None = None
    to: str | None = None
    range: tuple[float, float] | Sequence[tuple[float, float]] | None = None
    splice: tuple[float, ...] | None = None
    average: bool = False
    independent: bool = False

    def __post_init__(self) -> None:
        """Validate ``encoding`` and ``layout``."""
        try:
            "".encode(self.encoding)
        except LookupError as error:
            raise InputError(
                f"`encoding` must name a text encoding, such as gbk, got '{self.encoding}'."
            ) from error
        if self.layout not in (None, "rows", "columns"):
            raise InputError(f"`layout` must be 'rows' or 'columns', got '{self.layout}'.")

    def get_channel_mask(self, axis: np.ndarray, x_unit: str | None) -> np.ndarray:
        """Return a mask of the channels that lie within any interval of ``range``.

        Args:
            axis: Channel positions, in any order.
            x_unit: Unit of ``axis``. The intervals are in the option ``x_unit`` if both are set.
        """
        if self.range is None:
            return np.ones(len(axis), dtype=bool)
        if x_unit and self.x_unit:
            axis = convert_axis(axis, normalize_x_unit(x_unit), normalize_x_unit(self.x_unit))
        intervals = np.sort(np.reshape(self.range, (-1, 2)), axis=1)
        return ((intervals[:, :1] <= axis) & (axis <= intervals[:, 1:])).any(axis=0)


@dataclass(eq=False, kw_only=True)
class ReadOptions(FileOptions):
    """The file options, and whether the data are read for training or for prediction.

    Args:
        truth: Whether to read labels, targets and folds. Prediction needs none.
        annotate_files: Whether the scans of a directory get the annotation
            ``FILE_NAME_ANNOTATION``, which is the name of their file within it.
        stored_paths: The directory's files by name, if they are stored under other names, as
            uploads are. No name is then used as a path.
        is_label_table_shared: Whether the label table may also list the files of other sources.
    """

    truth: bool = True
    annotate_files: bool = False
    stored_paths: Mapping[str, Path] | None = None
    is_label_table_shared: bool = False

    def get_file_path(self, directory: Path, name: str) -> Path:
        """Return the path from which the file ``name`` of ``directory`` is read."""
        return directory / name if self.stored_paths is None else self.stored_paths[name]


def validate_size(source: object, scan_count: int, channel_count: int) -> None:
    """Raise if the data exceed ``MAX_SCANS``, ``MAX_CHANNELS`` or ``MAX_VALUES``."""
    value_count = scan_count * channel_count
    if scan_count > MAX_SCANS or channel_count > MAX_CHANNELS or value_count > MAX_VALUES:
        raise InputError(
            f"{source} is too large, with at least {scan_count:,} scans of {channel_count:,} "
            f"channels. The limits are {MAX_SCANS:,} scans, {MAX_CHANNELS:,} channels and "
            f"{MAX_VALUES:,} values. Split it."
        )


def validate_byte_count(source: object, size: int) -> None:
    """Raise if ``size`` exceeds ``MAX_BYTES``, the limit for a file that is loaded at once."""
    if size > MAX_BYTES:
        raise InputError(
            f"{source} is too large: the limit for its format is {MAX_BYTES // 2**20} MB. "
            "Split it, or save it as a CSV table with one row a scan."
        )
