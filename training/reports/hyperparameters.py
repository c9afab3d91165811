"""Tables of the hyperparameters that each method selected in each fold."""

from collections.abc import Iterator

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin

from baselines.ensemble import ViewBlend, WeightedEnsemble, get_predictor
from baselines.preprocessing.best_view import BestView
from sdp.base import Step
from sdp.pipeline import Chain
from training.comparison.trials import Trial


def iterate_reported_steps(chain: Chain) -> Iterator[BaseEstimator]:
    """Yield the fitted steps and, after a ``ViewBlend``, its predictor with the highest weight."""
    for step in chain.steps_:
        yield step
        if isinstance(step, ViewBlend):
            yield get_predictor(next(iter(step.members_.values())))


def tabulate_hyperparameters(trials: list[Trial]) -> pd.DataFrame:
    """Return a row for each fold, and a column for each selected hyperparameter."""
    rows = []
    for trial in trials:
        row = {"Fold": str(trial.split.name)}
        for step in iterate_reported_steps(trial.model.chain):
            row |= _summarize_step(step)
        rows.append(row)
    return pd.DataFrame(rows).fillna("-")


def tabulate_candidate_losses(trials: list[Trial]) -> pd.DataFrame | None:
    """Return a row for each candidate with its inner loss in each fold, or None without any."""
    columns: dict[str, dict[str, str]] = {}
    for trial in trials:
        for step in iterate_reported_steps(trial.model.chain):
            if isinstance(step, WeightedEnsemble | BestView):
                column = columns.setdefault(f"Fold {trial.split.name}", {})
                column.update({name: f"{loss:.3g}" for name, loss in step.losses_.items()})
    if not columns:
        return None
    return pd.DataFrame(columns).fillna("-").sort_index().reset_index(names="Candidate")


def _summarize_step(step: BaseEstimator) -> dict[str, str]:
    summary = step.get_fitted_summary() if isinstance(step, Step) else {}
    if isinstance(step, SelectorMixin):
        selected_count = step.get_support().sum()
        return summary | {"Selected variables": f"{selected_count} of {step.n_features_in_}"}
    if isinstance(step, PCA):
        return {"Principal components": str(step.n_components_)}
    return summary
