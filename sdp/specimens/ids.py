"""Specimen ids that are unique only within a class or a directory."""

import numpy as np
import pandas as pd


def qualify_specimen_ids(ids: np.ndarray, scopes: np.ndarray | None) -> np.ndarray:
    """Prefix each id with its scope, as in ``oak/1``, where numbering restarts in each scope.

    An id in several scopes shows a restart if it is one character or ends in a digit, or if
    other ids recur likewise.
    """
    if scopes is None:
        return ids
    scope_counts = pd.Series(scopes).replace("", None).groupby(ids).nunique()
    shared_ids = scope_counts.index[scope_counts > 1].tolist()
    if len(shared_ids) > 1 or any(len(name) == 1 or name[-1:].isdecimal() for name in shared_ids):
        return np.asarray(scopes, dtype=str) + "/" + np.asarray(ids, dtype=str)
    return ids


def prefix_specimen_ids(ids: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each id as ``label/id``, unless it already has that form."""
    prefixes = labels + "/"
    return np.where(np.strings.startswith(ids, prefixes), ids, prefixes + ids)
