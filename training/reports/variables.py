"""The variables that feature selectors selected, as tables and as text."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from training.comparison.results import Comparison


def tabulate_selected_variables(comparison: Comparison, method: str) -> pd.DataFrame:
    """Return a row for each variable of each fold, named by its axis value or feature name."""
    channel_names = comparison.signals.channel_names
    rows = [
        (method, trial.split.name, name)
        for trial in comparison.trials[method]
        for name in trial.model.chain.get_selected_variables(channel_names)
    ]
    return pd.DataFrame(rows, columns=["method", "fold", "variable"])


def find_stable_variables(selected: pd.DataFrame) -> list[str]:
    """Return the variables that at least half of the folds in ``selected`` have."""
    counts = selected["variable"].value_counts(sort=False)
    return list(counts.index[2 * counts >= selected["fold"].nunique()])


def format_variables(names: list[str], channel_names: np.ndarray) -> str:
    """Join ``names`` with commas, and abbreviate consecutive channels as a range."""
    is_selected = np.isin(channel_names, names)
    runs = np.flatnonzero(np.diff(np.r_[0, is_selected, 0])).reshape(-1, 2)
    ranges = []
    for start, stop in runs:
        first, last = channel_names[start], channel_names[stop - 1]
        ranges.append(first if stop - start == 1 else f"{first} to {last}")
    return ", ".join(ranges or names) or "none"
