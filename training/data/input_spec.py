"""What a model requires of new scans, and their conversion to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sdp.alignment import convert_units, describe_axis, resample
from sdp.corrections import splice_detectors
from sdp.exceptions import InputError
from sdp.records import register_record
from sdp.signals import SignalSet

# A sound below this fraction of the training recordings' median peak is background noise.
_MIN_IMPACT_FRACTION = 0.02


@register_record
@dataclass(frozen=True, eq=False)
class InputSpec:
    """The axis, the units and the corrections of a model's training scans.

    Attributes:
        axis: The position of each channel.
        x_unit: The unit of ``axis``, if stated.
        y_unit: The quantity of the values, if stated.
        sample_rate: The sample rate of waveforms, if stated.
        is_waveform: Whether the scans were waveforms, which are never resampled.
        min_impact_peak: An impact with a lower peak is invalid.
        joins: The positions at which steps between detectors were corrected.
        join_unit: The unit of ``joins``. None means ``x_unit``.
        averaged: Whether the scans were means of repeats, as new ones then must be.
    """

    axis: np.ndarray
    x_unit: str | None
    y_unit: str | None
    sample_rate: float | None
    is_waveform: bool
    min_impact_peak: float
    joins: tuple[float, ...]
    join_unit: str | None
    averaged: bool

    @classmethod
    def from_signals(cls, signals: SignalSet) -> Self:
        """Return the specification of the training scans ``signals``."""
        min_impact_peak = 0.0
        if signals.has_impacts:
            peaks = pd.Series(np.abs(signals.values).max(axis=1))
            recording_peaks = peaks.groupby(signals.recording_indices).max()
            min_impact_peak = _MIN_IMPACT_FRACTION * recording_peaks.median()
        return cls(
            axis=signals.axis,
            x_unit=signals.x_unit,
            y_unit=signals.y_unit,
            sample_rate=signals.sample_rate,
            is_waveform=signals.is_waveform,
            min_impact_peak=min_impact_peak,
            joins=signals.joins if signals.spliced else (),
            join_unit=signals.join_unit if signals.spliced else None,
            averaged=signals.averaged,
        )

    def align_signals(self, signals: SignalSet) -> SignalSet:
        """Return the scans corrected, in the model's units and on its axis."""
        return self.resample_signals(self.convert_signals(signals))

    def convert_signals(self, signals: SignalSet) -> SignalSet:
        """Return the scans corrected and in the model's units, but on their own axis."""
        if self.joins and not signals.spliced:
            if signals.joins:
                signals = splice_detectors(signals, signals.joins, signals.join_unit)
            else:
                signals = splice_detectors(signals, self.joins, self.join_unit or self.x_unit)
        return convert_units(signals, self.x_unit, self.y_unit)

    def resample_signals(self, signals: SignalSet) -> SignalSet:
        """Return converted scans on the model's axis, and raise if they cannot be put on it."""
        rate = signals.sample_rate
        if rate and self.sample_rate and not np.isclose(rate, self.sample_rate, rtol=1e-3):
            raise InputError(
                f"{signals.source} has a sample rate of {rate:g} Hz, but the model was trained on "
                f"{self.sample_rate:g} Hz. Record or convert the scans at that rate."
            )
        if (self.is_waveform or self._has_index_axis) and len(signals.axis) != len(self.axis):
            raise InputError(
                f"{signals.source} has {describe_axis(signals.axis)}, which are not the model's "
                f"{describe_axis(self.axis)}. Export the scans on its axis."
            )
        return resample(signals, self.axis, "the model")

    @property
    def _has_index_axis(self) -> bool:
        """Whether the axis only counts channels, so that no other axis can be aligned with it."""
        is_consecutive = np.array_equal(self.axis - self.axis[0], np.arange(len(self.axis)))
        return not self.x_unit and is_consecutive and self.axis[0] in (0, 1)


def list_training_notes(signals: SignalSet, step_notes: list[str]) -> tuple[str, ...]:
    """Return ``step_notes``, after a note on the signal type if that had to be inferred."""
    if signals.is_signal_type_stated:
        return tuple(step_notes)
    signal_type = "waveforms" if signals.is_waveform else "spectra"
    return (f"The training scans were taken as {signal_type}, from their shape.", *step_notes)
