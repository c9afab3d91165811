"""Grouping of repeat scans from their values and order alone."""

import numpy as np
from scipy.linalg import eigh

from sdp.duplicates import find_components
from sdp.grouping import average_by_group, encode_groups
from sdp.specimens.similarity import ResidualEmbedding

_MAX_REPEATS = 40
_ITERATION_COUNT = 6
_SHRINKAGE = 0.3
# Repeat counts are usually constant, so the prior on them is given extra weight.
_LENGTH_PRIOR_WEIGHT = 2.0
# A false boundary causes leakage, and a missed one does not, so each run has this log cost.
_RUN_PENALTY = 3.0
# A cluster is isolated if the next scan is this many times as far as its farthest member.
_MIN_DISTANCE_RATIO = 3.0
_MAX_SAMPLED_SCANS = 300
_MIN_PERIOD_Z_SCORE = 4.0


def find_consecutive_repeats(embedding: ResidualEmbedding) -> np.ndarray:
    """Split each stratum's sequence of scans into runs, and return each scan's run index.

    The model is a Gaussian random effect for each specimen. Its within-specimen covariance, the
    distribution of run lengths and the most likely runs are estimated in turn.
    """
    order = np.argsort(embedding.strata, kind="stable")
    vectors, strata = embedding.vectors[order], embedding.strata[order]
    scan_count, dimension = vectors.shape
    total = vectors.T @ vectors / scan_count
    differences = np.diff(vectors, axis=0)[strata[1:] == strata[:-1]]
    within = differences.T @ differences / (2 * len(differences))
    log_prior = np.zeros(_MAX_REPEATS + 1)
    for _ in range(_ITERATION_COUNT):
        ridge = (_SHRINKAGE * np.trace(within) / dimension + 1e-9) * np.eye(dimension)
        ratios, directions = eigh(total, (1 - _SHRINKAGE) * within + ridge)
        lengths = _find_best_runs(vectors @ directions, (ratios - 1).clip(min=0), strata, log_prior)
        run_ids = np.repeat(np.arange(len(lengths)), lengths)
        residuals = vectors - average_by_group(vectors, run_ids)[run_ids]
        within = residuals.T @ residuals / max(1, scan_count - len(lengths))
        frequencies = np.bincount(lengths, lengths, minlength=_MAX_REPEATS + 1) / scan_count
        log_prior = _LENGTH_PRIOR_WEIGHT * np.log(frequencies + 1e-3)
    return run_ids[np.argsort(order)]


def _find_best_runs(
    scores: np.ndarray, between_variances: np.ndarray, strata: np.ndarray, log_prior: np.ndarray
) -> np.ndarray:
    """Return the run lengths with the highest marginal likelihood, by dynamic programming.

    ``scores`` have unit variance within a specimen, and ``strata`` are sorted.
    """
    scan_count = len(scores)
    cumulative = np.vstack([np.zeros(scores.shape[1]), scores.cumsum(axis=0)])
    positions = np.arange(scan_count) - np.searchsorted(strata, strata)
    gains = np.full((scan_count, _MAX_REPEATS), -np.inf)
    for length in range(1, min(_MAX_REPEATS, scan_count) + 1):
        sums = cumulative[length:] - cumulative[:-length]
        inflation = 1 + length * between_variances
        gain = (sums**2 @ (between_variances / inflation) - np.log(inflation).sum()) / 2
        gains[length - 1 :, length - 1] = gain + log_prior[length] - _RUN_PENALTY
    gains[positions[:, None] < np.arange(_MAX_REPEATS)] = -np.inf

    # best[_MAX_REPEATS + i] is the highest total gain of the scans up to index i.
    best = np.zeros(_MAX_REPEATS + scan_count)
    last_lengths = np.empty(scan_count, dtype=int)
    for index, gain in enumerate(gains):
        totals = best[index : index + _MAX_REPEATS][::-1] + gain
        last_lengths[index] = totals.argmax() + 1
        best[_MAX_REPEATS + index] = totals[last_lengths[index] - 1]
    lengths = []
    stop = scan_count
    while stop:
        lengths.append(last_lengths[stop - 1])
        stop -= lengths[-1]
    return np.array(lengths[::-1])


def find_periodic_repeats(embedding: ResidualEmbedding) -> np.ndarray | None:
    """Return each scan's specimen index if the specimens were scanned in rounds, or else None."""
    positions = np.empty(len(embedding.strata), dtype=int)
    gains = []
    for stratum in range(embedding.strata.max() + 1):
        rows = np.flatnonzero(embedding.strata == stratum)
        z_scores = embedding.compute_lag_z_scores(stratum)
        positions[rows] = np.arange(len(rows))
        if len(z_scores) > 1:
            period = z_scores[1:].argmax() + 2
            positions[rows] %= period
            # The best lag must exceed both consecutive scans and the best of as many random lags.
            null_maximum = np.sqrt(2 * np.log(len(z_scores)))
            gains.append(z_scores[period - 1] - max(z_scores[0], null_maximum))
    if not gains or np.sum(gains) / np.sqrt(len(gains)) < _MIN_PERIOD_Z_SCORE:
        return None
    return encode_groups(embedding.strata, positions)


def find_isolated_clusters(embedding: ResidualEmbedding) -> np.ndarray | None:
    """Return each scan's cluster index if most scans lie in small isolated clusters, or None."""
    from scipy.spatial import KDTree

    scan_count = len(embedding.strata)
    sampled = np.random.default_rng(0).permutation(scan_count)[:_MAX_SAMPLED_SCANS]
    radii = np.array([_find_cluster_radius(embedding, row) for row in sampled])
    if np.mean(radii > 0) < 0.5:
        return None
    # Unit vectors are at most 2 apart, so the extra coordinate separates the strata.
    points = np.c_[embedding.vectors, 10 * embedding.strata]
    radius = np.median(radii[radii > 0])
    neighbors = KDTree(points).query(points, _MAX_REPEATS, distance_upper_bound=radius)[1]
    rows, columns = np.nonzero(neighbors < scan_count)
    return encode_groups(find_components(rows, neighbors[rows, columns], scan_count))


def _find_cluster_radius(embedding: ResidualEmbedding, row: int) -> float:
    """Return a distance inside a wide gap among those to the row's nearest neighbors, or 0."""
    members = embedding.vectors[embedding.strata == embedding.strata[row]]
    distances = np.sqrt((2 - 2 * members @ embedding.vectors[row]).clip(min=1e-12))
    nearest = np.sort(distances)[1 : min(_MAX_REPEATS, len(members) // 2) + 1]
    gaps = np.flatnonzero(nearest[1:] >= _MIN_DISTANCE_RATIO * nearest[:-1])
    return float(nearest[gaps[-1] + 1] / 2) if len(gaps) else 0.0
