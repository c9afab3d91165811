"""Row-wise statistics of waveforms and of their spectra."""

import numpy as np
from scipy.fft import rfft, rfftfreq
from scipy.special import entr


def divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return the quotient, or 0 where ``denominator`` is 0."""
    return numerator / np.where(denominator != 0, denominator, np.inf)


def compute_fractions(weights: np.ndarray) -> np.ndarray:
    """Return each row divided by its sum."""
    return divide_or_zero(weights, weights.sum(axis=1, keepdims=True))


def compute_entropy(weights: np.ndarray) -> np.ndarray:
    """Return the Shannon entropy, in bits, of each row as a distribution."""
    return entr(compute_fractions(weights)).sum(axis=1) / np.log(2)


def compute_centroid_and_spread(
    positions: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the standard deviation of ``positions`` for each row of ``weights``."""
    fractions = compute_fractions(weights)
    centroid = fractions @ positions
    return centroid, np.sqrt(np.maximum(fractions @ positions**2 - centroid**2, 0))


def compute_skewness_and_kurtosis(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's third and fourth standardised moments, which are 0 and 3 for a Gaussian."""
    z_scores = divide_or_zero(X - X.mean(axis=1, keepdims=True), X.std(axis=1, keepdims=True))
    squares = z_scores * z_scores
    return (squares * z_scores).mean(axis=1), (squares * squares).mean(axis=1)


def compute_power_spectrum(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the frequencies in cycles per sample, and each row's power at them."""
    return rfftfreq(X.shape[1]), np.abs(rfft(X)) ** 2
