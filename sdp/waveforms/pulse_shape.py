"""The 23 features of an ultrasonic pulse that need no reference pulse.

In every function ``X`` has one waveform a row, and ``rates`` has the sample rate of each.
"""

import numpy as np
import pywt
from scipy.fft import next_fast_len
from scipy.signal import hilbert

from sdp.waveforms.statistics import (
    compute_centroid_and_spread,
    compute_entropy,
    compute_fractions,
    compute_power_spectrum,
    compute_skewness_and_kurtosis,
    divide_or_zero,
)

# Fractions of the peak, between which the rise time and the fall time are measured.
_LOW_THRESHOLD = 0.1
_HIGH_THRESHOLD = 0.9
_PACKET_LEVEL_COUNT = 6
_LOW_BAND_COUNT = 5


def compute_envelope(X: np.ndarray) -> np.ndarray:
    """Return the magnitude of the analytic signal, zero-padded to prevent wrap-around."""
    return np.abs(hilbert(X, next_fast_len(2 * X.shape[1]))[:, : X.shape[1]])


def compute_time_features(X: np.ndarray, rates: np.ndarray) -> dict[str, np.ndarray]:
    """Return twelve features of the waveform and its envelope, by name."""
    envelope = compute_envelope(X)
    peak = np.abs(X).max(axis=1)
    height = envelope.max(axis=1, keepdims=True)
    start, end = _find_first_and_last(envelope >= _LOW_THRESHOLD * height)
    crest_start, crest_end = _find_first_and_last(envelope >= _HIGH_THRESHOLD * height)
    # The minimum of one sample keeps the slopes finite.
    rise_time = np.maximum(crest_start - start, 1) / rates
    fall_time = np.maximum(end - crest_end, 1) / rates
    amplitude_change = (_HIGH_THRESHOLD - _LOW_THRESHOLD) * height[:, 0]
    centroid, spread = compute_centroid_and_spread(np.arange(X.shape[1]), X**2)
    skewness, kurtosis = compute_skewness_and_kurtosis(X)
    is_above = _LOW_THRESHOLD * peak[:, None] < X
    return {
        "rms": np.sqrt(np.mean(X**2, axis=1)),
        "time centroid": centroid / rates,
        "pulse length": spread / rates,
        "skewness": skewness,
        "kurtosis": kurtosis,
        "ring-down count": np.sum(is_above[:, 1:] & ~is_above[:, :-1], axis=1),
        "envelope duration": (end - start) / rates,
        "rise time": rise_time,
        "fall time": fall_time,
        "rise slope": amplitude_change / rise_time,
        "fall slope": amplitude_change / fall_time,
        "peak": peak,
    }


def compute_frequency_features(
    X: np.ndarray, rates: np.ndarray, band: tuple[float, float]
) -> dict[str, np.ndarray]:
    """Return five features of the spectrum, by name. ``band`` bounds the band energy."""
    frequencies, power = compute_power_spectrum(X)
    power_centroid, bandwidth = compute_centroid_and_spread(frequencies, power)
    amplitude_centroid, _ = compute_centroid_and_spread(frequencies, np.sqrt(power))
    hertz = frequencies * rates[:, None]
    band_power = np.sum(power * ((hertz >= band[0]) & (hertz <= band[1])), axis=1)
    band_fraction = divide_or_zero(band_power, power.sum(axis=1))
    return {
        "centre frequency": power_centroid * rates,
        "bandwidth": bandwidth * rates,
        "band energy": band_fraction * np.sum(X**2, axis=1) / rates,
        "spectral centroid": amplitude_centroid * rates,
        "spectral entropy": compute_entropy(power),
    }


def compute_packet_features(X: np.ndarray, wavelet: str) -> dict[str, np.ndarray]:
    """Return six features of the energy distribution over wavelet packet bands, by name."""
    # Padding to whole blocks keeps the transform orthogonal, so that it preserves the energy.
    padded = np.pad(X, ((0, 0), (0, -X.shape[1] % 2**_PACKET_LEVEL_COUNT)))
    packet = pywt.WaveletPacket(padded, wavelet, "periodization", _PACKET_LEVEL_COUNT, axis=1)
    bands = packet.get_level(_PACKET_LEVEL_COUNT, order="freq")
    energies = np.column_stack([np.sum(band.data**2, axis=1) for band in bands])
    fractions = compute_fractions(energies)
    return {
        **{f"packet {index + 1} share": fractions[:, index] for index in range(_LOW_BAND_COUNT)},
        "packet entropy": compute_entropy(energies),
    }


def _find_first_and_last(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return mask.argmax(axis=1), mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)
