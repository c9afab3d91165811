"""Detection of failed measurements: blank, saturated, dropped-out and pure-noise scans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sdp.exceptions import InputError
from sdp.records import register_record
from sdp.signals import SignalSet
from sdp.utils.arrays import center_and_normalize_rows
from sdp.utils.text import format_names

BLANK = "blank"
SATURATED = "saturated"
DROPOUT = "dropout"
NOISE = "noise"

_MAX_CHUNK_VALUES = 2**20
_MAX_REFERENCE_SCANS = 2000
_MIN_CLASS_SCANS = 3
# A blank has under this fraction of the median amplitude, and correlates with no class's median.
_BLANK_AMPLITUDE_RATIO = 0.05
_BLANK_CORRELATION = 0.9
# Noise has under this fraction of the median autocorrelation.
_NOISE_RATIO = 0.5
_WAVEFORM_NOISE_RATIO = 0.2
_MIN_SIGNAL_AUTOCORRELATION = 0.5
_MIN_RUN_LENGTH = 3
_MIN_SATURATED_FRACTION = 0.01
_LONG_RUN_FRACTION = 0.1
_MIN_STEP_DIGITS = 5
_MIN_LOG_ODDS = np.log(1e5)
# A discontinuity exceeds both this multiple of the mean step and this fraction of the range.
_JUMP_STEP_RATIO = 20
_JUMP_RANGE_FRACTION = 0.05


class _Statistics(NamedTuple):
    amplitude: np.ndarray
    autocorrelation: np.ndarray
    saturated_fraction: np.ndarray
    dropout_fraction: np.ndarray


@register_record
@dataclass(frozen=True, eq=False)
class ScanScreen:
    """Limits that separate failed measurements from the distribution of the reference scans.

    A property that most scans of some class have does not make a scan invalid.

    Attributes:
        class_medians: The median scan of each class.
        min_amplitude: A scan with a lower standard deviation is blank, unless it correlates with
            one of ``class_medians``.
        min_autocorrelation: A scan with a lower autocorrelation is noise.
        max_saturated_fraction: The largest valid fraction of channels clipped at the maximum.
        max_dropout_fraction: The largest valid fraction of channels in dropouts.
    """

    class_medians: np.ndarray
    min_amplitude: float
    min_autocorrelation: float
    max_saturated_fraction: float
    max_dropout_fraction: float

    @classmethod
    def from_references(cls, signals: SignalSet, is_waveform: bool) -> Self:
        """Derive the limits from reference scans, a minority of which may have failed."""
        if len(signals) > _MAX_REFERENCE_SCANS:
            rows = np.random.default_rng(0).permutation(len(signals))[:_MAX_REFERENCE_SCANS]
            signals = signals.take(rows)
        statistics = _compute_statistics(signals.values)
        subsets = _list_class_rows(signals)
        medians = _Statistics(
            *(np.array([np.median(column[rows]) for rows in subsets]) for column in statistics)
        )
        autocorrelation = float(medians.autocorrelation.min())
        if autocorrelation < _MIN_SIGNAL_AUTOCORRELATION:
            autocorrelation = 0.0
        noise_ratio = _WAVEFORM_NOISE_RATIO if is_waveform else _NOISE_RATIO
        min_amplitude = _BLANK_AMPLITUDE_RATIO * float(medians.amplitude.min())
        class_medians = [np.median(signals.values[rows], axis=0) for rows in subsets]
        saturation = _compute_upper_limit(statistics.saturated_fraction, medians.saturated_fraction)
        dropout = _compute_upper_limit(statistics.dropout_fraction, medians.dropout_fraction)
        # A waveform's amplitude varies widely, and it may be padded with zeros.
        return cls(
            class_medians=np.array(class_medians, np.float32),
            min_amplitude=0.0 if is_waveform else min_amplitude,
            min_autocorrelation=noise_ratio * autocorrelation,
            max_saturated_fraction=max(saturation, _MIN_SATURATED_FRACTION),
            max_dropout_fraction=1.0 if is_waveform else dropout,
        )

    def find_reasons(
        self, values: np.ndarray, axis: np.ndarray, reference_axis: np.ndarray
    ) -> np.ndarray:
        """Return why each scan is invalid, or an empty string for a valid scan.

        Args:
            values: One row a scan, in the references' units. Interpolation hides constant runs,
                so the scans should be on the axis that they were measured on.
            axis: The channel positions of ``values``.
            reference_axis: Those of the references.
        """
        statistics = _compute_statistics(values)
        is_blank = np.ptp(values, axis=1) == 0
        is_weak = (statistics.amplitude < self.min_amplitude) & ~is_blank
        if is_weak.any():
            medians = np.array([np.interp(axis, reference_axis, row) for row in self.class_medians])
            weak_scans = center_and_normalize_rows(values[is_weak])
            correlations = weak_scans @ center_and_normalize_rows(medians).T
            is_blank[is_weak] = correlations.max(axis=1) < _BLANK_CORRELATION
        is_noise = statistics.autocorrelation < self.min_autocorrelation
        if is_noise.any():
            # One spike lowers the autocorrelation of the values, but not that of their ranks.
            ranks = values[is_noise].argsort(axis=1).argsort(axis=1)
            is_noise[is_noise] = _compute_autocorrelation(ranks) < self.min_autocorrelation
        conditions = {
            BLANK: is_blank,
            SATURATED: statistics.saturated_fraction > self.max_saturated_fraction,
            DROPOUT: statistics.dropout_fraction > self.max_dropout_fraction,
            NOISE: is_noise,
        }
        return np.select(list(conditions.values()), list(conditions), "")


def find_invalid_scans(signals: SignalSet) -> np.ndarray:
    """Return why each scan is invalid by comparison with the others, or an empty string."""
    screen = ScanScreen.from_references(signals, signals.is_waveform)
    return screen.find_reasons(signals.values, signals.axis, signals.axis)


def drop_invalid_scans(signals: SignalSet) -> SignalSet:
    """Return the valid scans. The others are added to ``excluded``, by name and with the reason."""
    reasons = find_invalid_scans(signals)
    is_invalid = reasons != ""
    if not is_invalid.any():
        return signals
    names = format_invalid_scans(signals.samples, reasons)
    if is_invalid.all():
        raise InputError(
            f"{signals.source} has only invalid scans: {format_names(names)}. Measure them again."
        )
    return replace(signals.take(~is_invalid), excluded=(*signals.excluded, *names))


def format_invalid_scans(names: Iterable[str], reasons: Iterable[str]) -> list[str]:
    """Return ``name (reason)`` for each scan whose reason is not empty."""
    return [f"{name} ({reason})" for name, reason in zip(names, reasons, strict=True) if reason]


def describe_excluded_scans(excluded: Sequence[str]) -> str:
    """Return a sentence that names every scan in a signal set's ``excluded``."""
    return f"Invalid scans that were left out ({len(excluded)}): {', '.join(excluded)}."


def is_featureless(values: np.ndarray) -> np.ndarray:
    """Return a mask of the spectra that are constant or pure noise, without any references."""
    return _compute_autocorrelation(values) < _MIN_SIGNAL_AUTOCORRELATION


def _list_class_rows(signals: SignalSet) -> list[np.ndarray]:
    """Return the rows of each class with enough scans for its statistics, or else all rows."""
    specimen_ids = signals.specimen_group_ids
    subsets = list(signals.class_rows.values())
    if signals.labels is None and signals.targets is not None:
        # Standards with a concentration of 0 are blank and valid.
        subsets.append(np.flatnonzero(signals.targets == 0))
    subsets = [
        rows
        for rows in subsets
        if len(rows) >= _MIN_CLASS_SCANS and len(set(specimen_ids[rows])) > 1
    ]
    return subsets or [np.arange(len(signals))]


def _compute_upper_limit(fractions: np.ndarray, class_medians: np.ndarray) -> float:
    low, high = np.quantile(fractions, [0.25, 0.75])
    return float(1.5 * max(high, class_medians.max()) + 4 * (high - low))


def _compute_autocorrelation(values: np.ndarray) -> np.ndarray:
    """Return each row's largest absolute autocorrelation at lags of 1 to 3 channels."""
    rows = center_and_normalize_rows(values)
    return np.abs([np.vecdot(rows[:, lag:], rows[:, :-lag]) for lag in (1, 2, 3)]).max(axis=0)


def _compute_statistics(values: np.ndarray) -> _Statistics:
    chunk_size = max(1, _MAX_CHUNK_VALUES // values.shape[1])
    chunks = []
    for chunk in np.split(values, range(chunk_size, len(values), chunk_size)):
        chunks.append([chunk.std(axis=1), _compute_autocorrelation(chunk), *_measure_runs(chunk)])
    return _Statistics(*np.hstack(chunks))


def _measure_runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each scan's fractions of saturated and of dropped-out channels."""
    # steps[:, i] leads into channel i, and the steps beyond both ends are 0.
    steps = np.zeros((len(values), values.shape[1] + 1))
    np.abs(np.diff(values), out=steps[:, 1:-1])
    resolutions = steps.min(axis=1, where=steps > 0, initial=np.inf)
    saturated_counts = _count_saturated(values, steps, resolutions)
    dropout_counts = _count_dropouts(values, steps, resolutions)
    return saturated_counts / values.shape[1], dropout_counts / values.shape[1]


def _count_saturated(values: np.ndarray, steps: np.ndarray, resolutions: np.ndarray) -> np.ndarray:
    is_maximum = values == values.max(axis=1, keepdims=True)
    counts = is_maximum.sum(axis=1)
    is_boundary = is_maximum[:, 1:] != is_maximum[:, :-1]
    mean_steps = steps[:, 1:-1].sum(axis=1, where=is_boundary) / is_boundary.sum(axis=1).clip(min=1)
    is_long = counts >= max(_LONG_RUN_FRACTION * values.shape[1], 2 * _MIN_RUN_LENGTH)
    return counts * (is_long | _exceeds_rounding(counts, mean_steps / resolutions))


def _count_dropouts(values: np.ndarray, steps: np.ndarray, resolutions: np.ndarray) -> np.ndarray:
    scan_count, channel_count = values.shape
    is_constant = steps == 0
    is_constant[:, [0, -1]] = False
    rows, edges = np.nonzero(is_constant[:, 1:] != is_constant[:, :-1])
    # Each constant run has two consecutive edges.
    rows = rows[::2]
    starts, stops = edges[::2], edges[1::2] + 1
    lengths = stops - starts
    run_values = values[rows, starts]
    boundary_steps = np.maximum(steps[rows, starts], steps[rows, stops])
    maxima = values.max(axis=1)
    min_jumps = np.maximum(
        _JUMP_STEP_RATIO * steps.mean(axis=1), _JUMP_RANGE_FRACTION * (maxima - values.min(axis=1))
    )
    # A detector that reads nothing gives exact zeros, after a step that is large for its position.
    outer_steps = np.maximum(
        steps[rows, (starts - 1).clip(min=0)], steps[rows, (stops + 1).clip(max=channel_count)]
    )
    is_zeroed = (run_values == 0) & (boundary_steps >= 2 * outer_steps)
    is_zeroed &= boundary_steps >= _JUMP_RANGE_FRACTION * np.abs(maxima[rows])
    is_dropout = is_zeroed | (boundary_steps >= min_jumps[rows])
    is_dropout |= lengths >= _LONG_RUN_FRACTION * channel_count
    is_dropout &= _exceeds_rounding(lengths, boundary_steps / resolutions[rows])
    return np.bincount(rows, lengths * (is_dropout & (run_values < maxima[rows])), scan_count)


def _exceeds_rounding(counts: np.ndarray, step_digits: np.ndarray) -> np.ndarray:
    """Return whether ``counts`` equal values are too many to be rounding.

    Values that change by ``step_digits`` units of their last digit are equal by chance about once
    in that many steps.
    """
    log_odds = (counts - 1) * np.log(step_digits.clip(min=1))
    is_unlikely = (log_odds >= _MIN_LOG_ODDS) & (step_digits >= _MIN_STEP_DIGITS)
    return is_unlikely & (counts >= _MIN_RUN_LENGTH)
