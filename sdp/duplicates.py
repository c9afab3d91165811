"""Detection of duplicate scans, exact or rounded."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_PROJECTION_COUNT = 6
_NEIGHBOR_COUNT = 8
_PAIR_CHUNK_SIZE = 1024
# The largest error from rounding on export, as a fraction of the scan's peak.
_MAX_ROUNDING_FRACTION = 1e-3
# The largest relative error from rounding to five significant digits.
_MAX_RELATIVE_ERROR = 5.1e-5


def assign_duplicate_ids(values: np.ndarray) -> np.ndarray:
    """Return an id for each row of ``values`` that only its exact or rounded duplicates share."""
    from scipy.spatial import KDTree

    scan_count, channel_count = values.shape
    # A random projection preserves small distances, and a k-d tree is fast in few dimensions.
    directions = np.random.default_rng(0).normal(size=(channel_count, _PROJECTION_COUNT))
    projections = values @ directions / channel_count**0.5
    peak = max(values.max(), -values.min())
    radius = _PROJECTION_COUNT * _MAX_ROUNDING_FRACTION * peak + 1e-300
    tree = KDTree(projections)
    _, neighbors = tree.query(projections, _NEIGHBOR_COUNT, distance_upper_bound=radius)
    pairs = np.c_[np.arange(scan_count).repeat(_NEIGHBOR_COUNT), neighbors.ravel()]
    pairs = pairs[(pairs[:, 1] < scan_count) & (pairs[:, 0] != pairs[:, 1])]
    chunks = np.split(pairs, range(_PAIR_CHUNK_SIZE, len(pairs), _PAIR_CHUNK_SIZE))
    is_duplicate = np.concatenate(
        [_is_duplicate(values[chunk[:, 0]], values[chunk[:, 1]]) for chunk in chunks]
    )
    return find_components(pairs[is_duplicate, 0], pairs[is_duplicate, 1], scan_count)


def merge_groupings(first_ids: np.ndarray, second_ids: np.ndarray) -> np.ndarray:
    """Return group ids that join the rows which either grouping joins, transitively."""
    row_count = len(first_ids)
    return find_components(first_ids, second_ids + row_count, 2 * row_count)[first_ids]


def find_components(sources: np.ndarray, targets: np.ndarray, node_count: int) -> np.ndarray:
    """Return each node's connected component, given the edges from ``sources`` to ``targets``."""
    edges = coo_array((np.ones(len(sources)), (sources, targets)), shape=(node_count, node_count))
    return connected_components(edges, directed=False)[1]


def _is_duplicate(rows: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Return whether each row is its original, rounded to decimals or to five digits or more."""
    errors = np.abs(rows - originals)
    max_errors = errors.max(axis=1)
    # With a large offset, the whole difference between two scans may lie beyond five digits.
    is_close = max_errors <= _MAX_ROUNDING_FRACTION * np.ptp(originals, axis=1)
    steps = 10 ** np.ceil(np.log10(1.999 * max_errors + 1e-100))[:, None]
    is_on_grid = (np.abs(rows - np.round(rows / steps) * steps) < 1e-3 * steps).all(axis=1)
    magnitudes = np.abs(originals)
    tolerances = _MAX_RELATIVE_ERROR * magnitudes + 1e-12 * magnitudes.max(initial=0)
    return is_close & (is_on_grid | (errors <= tolerances).all(axis=1))
