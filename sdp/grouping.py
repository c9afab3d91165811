"""Operations on groups of rows, such as the scans of each specimen."""

import numpy as np
import pandas as pd


def encode_groups(*keys: np.ndarray) -> np.ndarray:
    """Return a group id for each row, with one group for each combination of ``keys``.

    Ids count from 0 in the order of first appearance, so that renaming specimens changes no split.
    """
    group_ids = np.zeros(len(keys[0]), dtype=int)
    for key in keys:
        group_ids = pd.factorize(group_ids * len(key) + pd.factorize(key)[0])[0]
    return group_ids


def get_first_indices(group_ids: np.ndarray) -> np.ndarray:
    """Return the index of each group's first row."""
    return np.unique(group_ids, return_index=True)[1]


def average_by_group(rows: np.ndarray, group_ids: np.ndarray) -> np.ndarray:
    """Return each group's mean row. NaN values are ignored."""
    return pd.DataFrame(rows).groupby(group_ids).mean().to_numpy()


def find_central_indices(rows: np.ndarray, group_ids: np.ndarray) -> np.ndarray:
    """Return the index of the row that is nearest to each group's centroid."""
    distances = np.linalg.norm(rows - average_by_group(rows, group_ids)[group_ids], axis=1)
    return pd.Series(distances).groupby(group_ids).idxmin().to_numpy()


def compute_group_weights(groups: np.ndarray) -> np.ndarray:
    """Return row weights that sum to 1 in each group."""
    _, group_ids, counts = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / counts[group_ids]
