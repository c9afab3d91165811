"""Features of an ultrasonic pulse that has crossed a specimen."""

from os import PathLike
from typing import ClassVar, Self, override

import numpy as np
from scipy.signal import fftconvolve
from sklearn.utils.validation import validate_data

from sdp.base import StepTags
from sdp.constraints import BOOLEAN, SEQUENCE, Constraints
from sdp.exceptions import InputError
from sdp.readers.reference import read_reference
from sdp.waveforms.base import WaveformFeatures
from sdp.waveforms.pulse_shape import (
    compute_envelope,
    compute_frequency_features,
    compute_packet_features,
    compute_time_features,
)
from sdp.waveforms.statistics import compute_power_spectrum, divide_or_zero

_METADATA_REQUESTS = {"sample_rate": True, "thickness": True}
# A transmit burst clips this many samples, in at least this fraction of the waveforms.
_MIN_CLIPPED_SAMPLES = 5
_MIN_CLIPPED_FRACTION = 0.9


class PulseFeatures(WaveformFeatures):
    """Velocity, attenuation, and 23 features of the pulse's shape and spectrum.

    The first two need a reference pulse and each specimen's ``thickness`` in millimetres. If
    either is missing they are omitted, with a message in ``notes_``.

    Args:
        reference: File of the pulse taken with the probes in contact, at the same sample rate.
        band: Lowest and highest frequency of the band energy. The default is 20% on either side
            of the training pulses' median peak frequency.
        wavelet: A PyWavelets name, for the packet features.
        skip_burst: If the training waveforms begin with clipped samples, treat those as the
            transmit burst and set them to zero.

    Attributes:
        feature_names_: The name of each output column.
        has_sample_rate_: Whether times are in seconds, rather than in samples.
        band_: The bounds of the band energy.
        burst_length_: The number of initial samples that are set to zero.
        reference_: The reference pulse, or None if there is no velocity or attenuation.
        reference_rate_: The sample rate of the reference pulse.
        notes_: Messages for the user.
    """

    __metadata_request__fit: ClassVar = _METADATA_REQUESTS
    __metadata_request__transform: ClassVar = _METADATA_REQUESTS
    _parameter_constraints: ClassVar[Constraints] = {
        "reference": [str, PathLike, None],
        "band": [SEQUENCE, None],
        "wavelet": [str],
        "skip_burst": [BOOLEAN],
    }
    band_: tuple[float, float]
    burst_length_: int
    reference_: np.ndarray | None
    reference_rate_: float
    notes_: list[str]

    def __init__(
        self,
        reference: str | None = None,
        band: tuple[float, float] | None = None,
        wavelet: str = "db4",
        skip_burst: bool = True,
    ) -> None:
        self.reference = reference
        self.band = band
        self.wavelet = wavelet
        self.skip_burst = skip_burst

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray | None = None,
        sample_rate: np.ndarray | None = None,
        thickness: np.ndarray | None = None,
    ) -> Self:
        """Read the reference pulse, and estimate the band and the burst length.

        Args:
            X: One row a waveform.
            y: Ignored.
            sample_rate: Each waveform's rate in hertz.
            thickness: Each specimen's thickness in millimetres.

        Raises:
            InputError: If the waveforms or the thicknesses are inconsistent with the reference.
        """
        self._validate_params()
        validate_data(self, X)
        self.has_sample_rate_ = sample_rate is not None
        X, rates = self._prepare_waveforms(X, sample_rate)
        self.burst_length_ = _find_burst_length(X) if self.skip_burst else 0
        X = self._remove_burst(X)
        frequencies, power = compute_power_spectrum(X)
        peak_frequency = float(np.median(frequencies[power.argmax(axis=1)] * rates))
        self.band_ = self.band or (0.8 * peak_frequency, 1.2 * peak_frequency)

        self.reference_ = None
        self.reference_rate_ = float(rates[0])
        if self.reference and thickness is not None:
            pulse, file_rate = read_reference(self.reference)
            self.reference_ = pulse - np.median(pulse)
            if file_rate and self.has_sample_rate_:
                self.reference_rate_ = file_rate
        self.notes_ = self._list_notes(has_thickness=thickness is not None)
        self.feature_names_ = [
            *self._compute_transmission_features(X, rates, thickness),
            *self._compute_shape_features(X[:1], rates[:1]),
        ]
        return self

    def transform(
        self,
        X: np.ndarray,
        sample_rate: np.ndarray | None = None,
        thickness: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return a row of features for each waveform. The arguments are those of ``fit``."""
        X, rates = self._prepare_waveforms(X, sample_rate)
        X = self._remove_burst(X)
        features = self._compute_transmission_features(X, rates, thickness)
        features |= self._compute_shape_features(X, rates)
        return np.column_stack(list(features.values()))

    @override
    def get_step_tags(self) -> StepTags:
        return StepTags(input_files=(self.reference,) if self.reference else ())

    @override
    def get_notes(self) -> list[str]:
        return self.notes_

    def _list_notes(self, has_thickness: bool) -> list[str]:
        missing_inputs = []
        if self.reference is None:
            missing_inputs.append("a reference pulse (`reference`)")
        if not has_thickness:
            missing_inputs.append("a 'thickness' column")
        notes = []
        if missing_inputs:
            notes.append(
                f"Without {' and '.join(missing_inputs)} there is no velocity or attenuation; "
                "the other 23 features are used."
            )
        if not self.has_sample_rate_:
            notes.append("Without a 'sample_rate' column, times are counted in samples.")
        if self.burst_length_:
            notes.append("The waveforms begin with a clipped burst, which the features skip.")
        return notes

    def _remove_burst(self, X: np.ndarray) -> np.ndarray:
        return X * (np.arange(X.shape[1]) >= self.burst_length_)

    def _compute_shape_features(self, X: np.ndarray, rates: np.ndarray) -> dict[str, np.ndarray]:
        return (
            compute_time_features(X, rates)
            | compute_frequency_features(X, rates, self.band_)
            | compute_packet_features(X, self.wavelet)
        )

    def _compute_transmission_features(
        self, X: np.ndarray, rates: np.ndarray, thickness: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """Return the velocity in m/s and the attenuation in dB/mm, if there is a reference."""
        if self.reference_ is None:
            return {}
        if thickness is None or np.min(thickness) <= 0:
            raise InputError("Velocity needs a 'thickness' column, in millimetres and above zero.")
        if not np.allclose(rates, self.reference_rate_, rtol=1e-4):
            raise InputError(
                f"The reference pulse is sampled at {self.reference_rate_:g} Hz, and not all "
                "waveforms are. Record them all at one sample rate."
            )
        delays = _estimate_delays(X, self.reference_)
        early_count = np.count_nonzero(delays < 0.5)
        if early_count:
            raise InputError(
                f"{early_count} of the pulses arrive no later than the reference pulse, so they "
                "have no velocity. Record the reference with the probes in contact, on the same "
                "trigger, and keep it out of the table."
            )
        loss_decibels = 10 * np.log10(np.sum(self.reference_**2) / np.sum(X**2, axis=1))
        if np.median(loss_decibels) < 0:
            raise InputError(
                "The pulses have more energy than the reference, which no specimen can add. Give "
                "both in the same unit and at the same gain; a WAV file's full scale counts as 1."
            )
        return {
            "velocity": np.asarray(thickness) / 1000 * rates / delays,
            "attenuation": loss_decibels / thickness,
        }


def _estimate_delays(X: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the lag of each cross-correlation's peak, refined by parabolic interpolation."""
    correlations = np.pad(fftconvolve(X, reference[None, ::-1], axes=1), ((0, 0), (1, 1)))
    peak_indices = correlations[:, 1:-1].argmax(axis=1)
    neighborhoods = peak_indices[:, None] + np.arange(3)
    left, peak, right = np.take_along_axis(correlations, neighborhoods, axis=1).T
    offsets = divide_or_zero(left - right, 2 * (left - 2 * peak + right))
    return peak_indices - (len(reference) - 1) + offsets


def _find_burst_length(X: np.ndarray) -> int:
    """Return the number of samples until an initial clipped burst has decayed, or else 0."""
    initial_samples = X[:, : X.shape[1] // 10]
    clipped_counts = np.sum(initial_samples == X.max(axis=1, keepdims=True), axis=1)
    if np.mean(clipped_counts >= _MIN_CLIPPED_SAMPLES) < _MIN_CLIPPED_FRACTION:
        return 0
    envelope = np.median(compute_envelope(X), axis=0)
    noise_floor = np.median(envelope)
    has_decayed = (envelope < 2 * noise_floor) & (np.arange(len(envelope)) > envelope.argmax())
    length = int(has_decayed.argmax())
    # If no later peak exceeds the noise, the clipped pulse is the signal.
    later_peaks = np.abs(X[:, length:]).max(axis=1)
    return length if np.median(later_peaks) > 4 * noise_floor else 0
