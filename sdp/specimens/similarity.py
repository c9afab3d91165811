"""Statistical evidence that some scans resemble each other more than their class does."""

from typing import NamedTuple

import numpy as np

from sdp.grouping import average_by_group, encode_groups
from sdp.signals import SignalSet
from sdp.utils.arrays import center_and_normalize_rows, normalize_rows

_MAX_BINS = 256
_MAX_COMPONENTS = 20
_SCANS_PER_COMPONENT = 6
_MIN_COMPONENTS = 4
# Targets with fewer distinct values are treated as classes.
_MIN_CONTINUOUS_TARGETS = 10
_MIN_Z_SCORE = 4.0
_MIN_EXCESS_SIMILARITY = 0.08


class Evidence(NamedTuple):
    """The mean cosine similarity of some pairs minus that of all pairs, and its z-score."""

    excess_similarity: float
    z_score: float

    @property
    def is_significant(self) -> bool:
        """Whether the excess is both beyond chance and large enough to cause leakage."""
        return self.z_score >= _MIN_Z_SCORE and self.excess_similarity >= _MIN_EXCESS_SIMILARITY


class ResidualEmbedding:
    """Each scan's deviation from its class, as a unit vector of whitened principal components.

    Only scans of one stratum are compared. The strata are the classes or, for a continuous
    target, one stratum of all scans.

    Attributes:
        vectors: One row a scan.
        strata: The stratum index of each scan.
        is_continuous: Whether the scans have a continuous target.
    """

    def __init__(self, signals: SignalSet) -> None:
        y = signals.targets if signals.labels is None else signals.labels
        assert y is not None
        self.is_continuous = signals.labels is None and len(set(y)) >= _MIN_CONTINUOUS_TARGETS
        self.strata = np.zeros(len(y), dtype=int) if self.is_continuous else encode_groups(y)
        features = _compute_features(signals)
        residuals = features - average_by_group(features, self.strata)[self.strata]
        if self.is_continuous:
            centered = y - y.mean()
            residuals -= np.outer(centered, centered @ residuals / (centered @ centered))
        self.vectors = _compute_unit_components(residuals, len(y) - self.strata.max() - 1)

        sums, self._pair_counts = self._sum_pairs(self.strata)
        self._means = sums / np.maximum(self._pair_counts, 1)
        squares = 0.0
        for stratum in range(self.strata.max() + 1):
            vectors = self.vectors[self.strata == stratum]
            squares += (np.sum((vectors.T @ vectors) ** 2) - np.sum(vectors**2)) / 2
        variance = (squares - sums @ self._means) / max(self._pair_counts.sum(), 1)
        self._deviation = np.sqrt(max(variance, 1e-12))

    def test_groups(self, ids: np.ndarray, known_ids: np.ndarray | None = None) -> Evidence:
        """Test the pairs that share an id in ``ids``, except those that share ``known_ids``."""
        sums, counts = self._sum_pairs(encode_groups(self.strata, ids))
        if known_ids is not None:
            known_sums, known_counts = self._sum_pairs(encode_groups(self.strata, ids, known_ids))
            sums = sums - known_sums
            counts = counts - known_counts
        return self._compute_evidence(sums.sum() - counts @ self._means, counts.sum())

    def test_order(self) -> Evidence:
        """Test the pairs that are consecutive within their stratum."""
        order = np.argsort(self.strata, kind="stable")
        vectors, strata = self.vectors[order], self.strata[order]
        excess = np.sum(vectors[1:] * vectors[:-1], axis=1) - self._means[strata[1:]]
        is_pair = strata[1:] == strata[:-1]
        return self._compute_evidence(excess[is_pair].sum(), is_pair.sum())

    def compute_lag_z_scores(self, stratum: int) -> np.ndarray:
        """Return the z-score of a stratum's pairs at each lag from 1 to half of its size."""
        vectors = self.vectors[self.strata == stratum]
        count = len(vectors)
        power = np.abs(np.fft.rfft(vectors, 2 * count, axis=0)) ** 2
        sums = np.fft.irfft(power.sum(axis=1))[1 : count // 2 + 1]
        pair_counts = count - np.arange(1, len(sums) + 1)
        excess = sums - pair_counts * self._means[stratum]
        return excess / (self._deviation * np.sqrt(pair_counts))

    def _compute_evidence(self, total_excess: float, pair_count: float) -> Evidence:
        # Pairs are drawn without replacement, so the variance shrinks as they approach all pairs.
        effective_count = pair_count * (1 - pair_count / max(self._pair_counts.sum(), 1))
        if effective_count <= 0:
            return Evidence(0.0, 0.0)
        z_score = total_excess / (self._deviation * np.sqrt(effective_count))
        return Evidence(total_excess / pair_count, z_score)

    def _sum_pairs(self, group_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, by stratum, the total similarity and the count of the pairs within groups."""
        sizes = np.bincount(group_ids)
        totals = average_by_group(self.vectors, group_ids) * sizes[:, None]
        squared_norms = np.bincount(group_ids, np.sum(self.vectors**2, axis=1))
        group_strata = np.empty(len(sizes), dtype=int)
        group_strata[group_ids] = self.strata
        return (
            np.bincount(group_strata, (np.sum(totals**2, axis=1) - squared_norms) / 2),
            np.bincount(group_strata, sizes * (sizes - 1) / 2),
        )


def _compute_features(signals: SignalSet) -> np.ndarray:
    """Return binned, standardized spectra; for waveforms, their log amplitude spectra."""
    values = signals.values
    if signals.is_waveform:
        values = np.abs(np.fft.rfft(values)[:, 1:])
        values = np.log(values + 1e-3 * values.mean() + np.finfo(float).tiny)
    starts = np.unique(np.linspace(0, values.shape[1], _MAX_BINS + 1).astype(int))
    binned = np.add.reduceat(values, starts[:-1], axis=1) / np.diff(starts)
    return center_and_normalize_rows(binned)


def _compute_unit_components(residuals: np.ndarray, degrees_of_freedom: int) -> np.ndarray:
    # With as many components as scans, whitening would make all pairs equally similar.
    count = np.clip(degrees_of_freedom // _SCANS_PER_COMPONENT, _MIN_COMPONENTS, _MAX_COMPONENTS)
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    variances, directions = variances[-count:], directions[:, -count:]
    scales = np.sqrt(np.abs(variances) + 1e-12 * variances[-1] + 1e-20)
    return normalize_rows(residuals @ directions / scales)
