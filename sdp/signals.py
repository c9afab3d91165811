"""The container of scans and their per-scan data."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self, override

import numpy as np
from numpy.typing import ArrayLike

from sdp.exceptions import InputError
from sdp.grouping import encode_groups, get_first_indices
from sdp.records import register_record
from sdp.task import Task
from sdp.units import SECONDS_PER_UNIT, normalize_quantity, normalize_x_unit

_PER_SCAN_DTYPES: dict[str, type] = {
    "values": float,
    "targets": float,
    "folds": int,
    "samples": str,
    "labels": str,
    "specimens": str,
    "genera": str,
    "claims": str,
    "scopes": str,
    "directories": str,
    "invalid_reasons": str,
}
PER_SCAN_FIELDS = tuple(_PER_SCAN_DTYPES)
# Of scans with no stated type, this many are tested for power in the lowest frequency bins.
_MAX_TESTED_SCANS = 200
_LOW_BIN_COUNT = 5
_MAX_WAVEFORM_LOW_FRACTION = 0.1


class SpecimenOrigin(StrEnum):
    """The kind of source of specimen ids, which determines how they are checked."""

    USER = "user"
    STANDARD_COLUMN = "standard column"
    GUESSED_COLUMN = "guessed column"
    DIRECTORY = "directory"
    INFERRED = "inferred"


@register_record
@dataclass(frozen=True, eq=False, repr=False)
class SignalSet:
    """Scans on one axis, with their labels, targets and metadata.

    A set is immutable. ``signals[rows]`` selects scans by a mask, indices or a slice.

    Args:
        values: One row a scan, one column a channel.
        axis: Position of each channel, ascending.
        samples: Name of each scan.
        labels: Class of each scan, as text.
        targets: Regression target of each scan.
        specimens: The id of the physical specimen that each scan was taken from.
        folds: The fold that tests each scan. A scan with -1 is always in the training set.
        metadata: Other numeric per-scan columns, such as ``thickness`` and ``sample_rate``.
            Impacts cut from recordings have ``impact_time``, and their recording's name.
        x_unit: Unit of the axis, if stated.
        y_unit: Quantity of the values, if stated.
        source: The origin of the scans, for messages.
        genera: Genus of each scan's class.
        claims: The declared class of each scan, or an empty string.
        joins: The axis value of each detector's last channel, except the last detector's.
        spliced: Whether the steps at ``joins`` were corrected.
        scale_guessed: Whether the choice of fractions or percent was inferred from the values.
        skipped: Files of the directory that gave no scans.
        notes: The conversions that the reader applied to merge the files.
        join_unit: Unit of ``joins``, if it is not that of the axis.
        averaged: Whether each row is the mean of a specimen's scans.
        excluded: Invalid scans that were dropped, each with its reason.
        independent: Whether the user stated that no two scans are of one specimen.
        specimen_origin: The kind of source of ``specimens``, which determines how they are checked.
        specimen_source: The source of ``specimens``, for messages.
        annotations: Text of the unrecognised columns, by column name.
        scopes: For scans without labels, the class or directory in which each id is unique.
        directories: The subdirectory of each scan's file, or an empty string.
        invalid_reasons: After a model's screening, why each scan is invalid, or an empty string.

    Raises:
        InputError: If the lengths of the arrays disagree, ``axis`` does not ascend, the sample
            rates differ, or ``values`` are not all finite.
    """

    values: np.ndarray
    axis: np.ndarray
    samples: np.ndarray
    labels: np.ndarray | None = None
    targets: np.ndarray | None = None
    specimens: np.ndarray | None = None
    folds: np.ndarray | None = None
    metadata: dict[str, np.ndarray] = field(default_factory=dict)
    x_unit: str | None = None
    y_unit: str | None = None
    source: str = "the data"
    genera: np.ndarray | None = None
    claims: np.ndarray | None = None
    joins: tuple[float, ...] = ()
    spliced: bool = False
    scale_guessed: bool = False
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    join_unit: str | None = None
    averaged: bool = False
    excluded: tuple[str, ...] = ()
    independent: bool = False
    specimen_origin: SpecimenOrigin = SpecimenOrigin.USER
    specimen_source: str = "the given ids"
    annotations: dict[str, np.ndarray] = field(default_factory=dict)
    scopes: np.ndarray | None = None
    directories: np.ndarray | None = None
    invalid_reasons: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._coerce_fields()
        self._validate_shapes()
        self._normalize_units()
        self._validate_scans()

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: ArrayLike | slice) -> Self:
        """Return the set of the scans that a mask, indices, one index or a slice select."""
        return self.take(rows if isinstance(rows, slice) else np.atleast_1d(rows))

    @override
    def __repr__(self) -> str:
        parts = [f"{len(self)} scans", f"{len(self.axis)} channels"]
        if self.specimens is not None:
            parts.append(f"{len(np.unique(self.specimens))} specimens")
        if self.labels is not None:
            parts.append(f"{len(np.unique(self.labels))} classes")
        elif self.targets is not None:
            parts.append("regression")
        return f"SignalSet({', '.join(parts)})"

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the set of the scans that a mask, indices or a slice select."""
        columns: dict[str, Any] = _take_rows(self.get_per_scan_fields(), rows)
        return replace(
            self,
            **columns,
            metadata=_take_rows(self.metadata, rows),
            annotations=_take_rows(self.annotations, rows),
        )

    def get_per_scan_fields(self) -> dict[str, np.ndarray]:
        """Return those of ``PER_SCAN_FIELDS`` that are not None, by name."""
        columns = {name: getattr(self, name) for name in PER_SCAN_FIELDS}
        return {name: column for name, column in columns.items() if column is not None}

    @property
    def task(self) -> Task:
        """Classification if there are ``labels``, and regression if there are only ``targets``."""
        if self.labels is not None:
            return Task.CLASSIFICATION
        if self.targets is not None:
            return Task.REGRESSION
        raise InputError(
            f"{self.source} has no 'label' or 'target' column, so there is nothing to learn. "
            "Add one, or name it with `columns.label` or `columns.target`. For a directory, pass "
            "`pattern` or `labels`, or put each class in a subdirectory."
        )

    @property
    def stated_y(self) -> np.ndarray:
        """The labels or the targets, according to ``task``."""
        return np.asarray(self.labels if self.task == Task.CLASSIFICATION else self.targets)

    @property
    def y(self) -> np.ndarray:
        """The ``stated_y`` for training, where they must not all be equal."""
        y = self.stated_y
        if (y == y[0]).all():
            kind = "class" if self.task == Task.CLASSIFICATION else "target value"
            raise InputError(
                f"{self.source} has only one {kind}, '{y[0]}'. Add scans of at least one more."
            )
        return y

    @property
    def classes(self) -> np.ndarray | None:
        """The sorted distinct labels, or None if there are no labels."""
        return None if self.labels is None else np.unique(self.labels)

    @property
    def class_rows(self) -> dict[str, np.ndarray]:
        """The rows of each class or, without labels, all rows."""
        labels = np.full(len(self), "all") if self.labels is None else self.labels
        return {str(name): np.flatnonzero(labels == name) for name in np.unique(labels)}

    @property
    def has_y(self) -> bool:
        """Whether there are labels or targets."""
        return self.labels is not None or self.targets is not None

    @cached_property
    def groups(self) -> np.ndarray:
        """Each scan's group id, shared by a specimen's scans and by any duplicates of them."""
        from sdp.duplicates import merge_groupings

        return encode_groups(merge_groupings(self.specimen_group_ids, self.duplicate_ids))

    @property
    def specimen_group_ids(self) -> np.ndarray:
        """Each scan's specimen, as an integer id."""
        if self.specimens is not None:
            return encode_groups(self.specimens)
        if self.labels is None:
            return encode_groups(self.samples)
        # Without specimen ids, a name used twice within a class is the only sign of a repeat.
        return encode_groups(self.samples, self.labels)

    @cached_property
    def duplicate_ids(self) -> np.ndarray:
        """An id for each scan that only its exact or rounded duplicates share."""
        from sdp.duplicates import assign_duplicate_ids

        return assign_duplicate_ids(self.values)

    @property
    def sample_rate(self) -> float | None:
        """The common rate of all waveforms in hertz, if stated."""
        return float(self.metadata["sample_rate"][0]) if "sample_rate" in self.metadata else None

    @property
    def is_signal_type_stated(self) -> bool:
        """Whether a sample rate, a unit or the axis says if these are spectra or waveforms."""
        return bool("sample_rate" in self.metadata or self.x_unit or abs(self.axis[0]) > 1)

    @property
    def is_waveform(self) -> bool:
        """Whether the scans are signals in time, as stated or else as inferred from the values."""
        if self.is_signal_type_stated:
            return "sample_rate" in self.metadata
        # A spectrum's broad bands and baseline have low-frequency power, which a waveform lacks.
        values = self.values[:_MAX_TESTED_SCANS]
        power = np.abs(np.fft.rfft(values)[:, 1:]) ** 2
        power = power[np.ptp(values, axis=1) > 0]
        if not len(power):
            return False
        low_fractions = power[:, :_LOW_BIN_COUNT].sum(axis=1) / power.sum(axis=1)
        return bool(np.median(low_fractions) < _MAX_WAVEFORM_LOW_FRACTION)

    @property
    def has_impacts(self) -> bool:
        """Whether the rows are impacts cut from recordings, and named after them."""
        return "impact_time" in self.metadata

    @property
    def specimen_names(self) -> np.ndarray:
        """Each scan's specimen id or, where there are none, its own name."""
        return self.samples if self.specimens is None else self.specimens

    @property
    def specimen_scopes(self) -> np.ndarray | None:
        """The class or directory of each scan, in which specimen numbering may restart."""
        return self.scopes if self.labels is None else self.labels

    @property
    def recording_indices(self) -> np.ndarray:
        """For each impact, the first row of its recording."""
        recordings = encode_groups(self.samples)
        return get_first_indices(recordings)[recordings]

    @property
    def channel_names(self) -> np.ndarray:
        """Each channel's axis value as text, with the unit if there is one."""
        return np.array([f"{x:.10g} {self.x_unit or ''}".strip() for x in self.axis], dtype=object)

    def _set_field(self, name: str, value: object) -> None:
        """Assign a field of the frozen instance, during its initialisation."""
        object.__setattr__(self, name, value)

    def _coerce_fields(self) -> None:
        for name, column in self.get_per_scan_fields().items():
            self._set_field(name, np.ascontiguousarray(column, dtype=_PER_SCAN_DTYPES[name]))
        self._set_field("axis", np.ascontiguousarray(self.axis, dtype=float))
        self._set_field("specimen_origin", SpecimenOrigin(self.specimen_origin))

    def _validate_shapes(self) -> None:
        columns = self.get_per_scan_fields() | self.metadata
        has_equal_lengths = all(len(column) == len(self) for column in columns.values())
        if self.values.shape != (len(self), len(self.axis)) or not has_equal_lengths:
            raise InputError(
                f"{self.source}: the values have shape {self.values.shape}. They need a column for "
                f"each of the {len(self.axis)} axis values, and every per-scan array needs a row "
                f"for each of the {len(self)} samples."
            )
        if (np.diff(self.axis) <= 0).any():
            raise InputError(f"{self.source}: the axis must ascend. Sort the channels by it.")

    def _normalize_units(self) -> None:
        """Set the canonical unit names and, for an axis in time, the sample rate."""
        self._set_field("x_unit", normalize_x_unit(self.x_unit))
        # "reflectance" is the canonical name for fractions, so its scale is not inferred again.
        if self.y_unit != "reflectance":
            self._set_field("y_unit", normalize_quantity(self.y_unit, self.values))
        if self.x_unit in SECONDS_PER_UNIT and "sample_rate" not in self.metadata:
            rate = (len(self.axis) - 1) / np.ptp(self.axis) / SECONDS_PER_UNIT[self.x_unit]
            self._set_field("metadata", self.metadata | {"sample_rate": np.full(len(self), rate)})

    def _validate_scans(self) -> None:
        rate = self.sample_rate
        if rate:
            has_other_rate = ~np.isclose(self.metadata["sample_rate"], rate, rtol=1e-3)
            problem = f"has another sample rate than the first scan's {rate:g} Hz"
            self._raise_if_any(has_other_rate, problem)
        # A sum needs no temporary array, and is finite only if all its terms are.
        with np.errstate(invalid="ignore"):
            is_finite = np.isfinite(self.values.sum(axis=1))
        self._raise_if_any(~is_finite, "has missing or infinite values")

    def _raise_if_any(self, is_invalid: np.ndarray, problem: str) -> None:
        count = is_invalid.sum()
        if count:
            suffix = f" (and {count - 1} more)" if count > 1 else ""
            raise InputError(
                f"{self.source}: scan '{self.samples[is_invalid.argmax()]}'{suffix} {problem}. "
                "Remove it or measure it again."
            )


def _take_rows(columns: dict[str, np.ndarray], rows: np.ndarray | slice) -> dict[str, np.ndarray]:
    return {name: column[rows] for name, column in columns.items()}
