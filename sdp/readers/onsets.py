"""Detection of the impacts in a recording."""

import numpy as np
from scipy.ndimage import maximum_filter1d

# The number of samples in the window of an impact, and the number of them before its peak.
WINDOW_LENGTH = 2048
PRE_PEAK_LENGTH = 128

# A level is the peak amplitude of one frame.
_FRAME_SECONDS = 0.001
_ATTACK_FRAMES = 4
_HISTORY_FRAMES = 15
# Minimum ratios of an impact's level to the background, the preceding frames and the loudest frame.
_MIN_BACKGROUND_RATIO = 3.5
_MIN_RISE_RATIO = 2.5
_MIN_PEAK_RATIO = 0.1
_DITHER_LEVEL = 3 / 2**15


def find_impacts(samples: np.ndarray, sample_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the sample index of each impact's peak, and a matrix of the windows around the peaks.

    A window is zero beyond the ends of the recording, and from the onset of the next impact.
    """
    frame_length = max(1, round(sample_rate * _FRAME_SECONDS))
    samples = samples - samples.mean()
    amplitudes = np.abs(samples)
    levels = np.maximum.reduceat(amplitudes, np.arange(0, len(samples), frame_length))
    background_level = np.quantile(levels, 0.1, method="lower")
    if not levels.max() > max(_MIN_BACKGROUND_RATIO * background_level, _DITHER_LEVEL):
        return np.empty(0, dtype=int), np.empty((0, WINDOW_LENGTH))

    starts = frame_length * _find_onset_frames(levels, background_level)
    stops = np.r_[starts[1:], len(samples)]
    search_length = _HISTORY_FRAMES * frame_length
    peak_indices = np.array(
        [
            start + amplitudes[start : min(stop, start + search_length)].argmax()
            for start, stop in zip(starts, stops, strict=True)
        ]
    )
    indices = peak_indices[:, None] + np.arange(-PRE_PEAK_LENGTH, WINDOW_LENGTH - PRE_PEAK_LENGTH)
    is_valid = (indices >= 0) & (indices < stops[:, None])
    return peak_indices, samples[indices.clip(0, len(samples) - 1)] * is_valid


def _find_onset_frames(levels: np.ndarray, background_level: float) -> np.ndarray:
    """Return the first frame of each rise in ``levels``, or the loudest frame if none rises."""
    delayed_levels = np.r_[np.zeros(_ATTACK_FRAMES), levels][: len(levels)]
    preceding_levels = maximum_filter1d(
        delayed_levels, _HISTORY_FRAMES, mode="constant", origin=(_HISTORY_FRAMES - 1) // 2
    )
    # The background ratio is doubled here, so that noise gives no additional onsets.
    min_level = max(_MIN_PEAK_RATIO * levels.max(), 2 * _MIN_BACKGROUND_RATIO * background_level)
    is_rising = (levels > _MIN_RISE_RATIO * preceding_levels) & (levels >= min_level)
    if not is_rising.any():
        return np.array([levels.argmax()])
    rising_frames = np.flatnonzero(is_rising)
    return rising_frames[np.diff(rising_frames, prepend=-np.inf) > _ATTACK_FRAMES]
