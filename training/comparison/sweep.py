"""Grid searches over step parameters, scored on the validation rows of each split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sdp.base import iterate_estimators
from sdp.exceptions import InputError
from sdp.pipeline import Chain
from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.progress import track_progress
from training.cache import FitCache
from training.comparison.scheduling import compute_data_key, run_jobs
from training.comparison.trials import Job, JobResult, Trial
from training.data.splits import Split
from training.recipes.recipe import Recipe

type Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Sweep:
    """The validation scores of one method's candidates, which are the points of its grid.

    Attributes:
        grid: The values of each parameter.
        task: Determines the metric: accuracy or RMSE.
        folds: The name of each split.
        scores: The metric, of shape (folds, candidates). It is NaN where a fit failed.
        log_losses: The log loss, of the same shape, which breaks ties. It is NaN in regression.
        errors: The message of each fit that failed, by its index in ``scores``.
    """

    grid: Grid
    task: Task
    folds: list[int]
    scores: np.ndarray
    log_losses: np.ndarray
    errors: dict[tuple[int, int], str]

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """The parameters of each column of ``scores``."""
        return list_candidates(self.grid)

    @property
    def best_indices(self) -> np.ndarray:
        """The selected candidate of each fold. Of equal ones, it is the first."""
        losses = self.scores if self.task == Task.REGRESSION else -self.scores
        return np.lexsort((np.nan_to_num(self.log_losses), losses))[:, 0]

    def get_best_parameters(self, fold: int) -> dict[str, Any]:
        """Return the parameters that the validation rows of the split ``fold`` select."""
        return self.candidates[self.best_indices[self.folds.index(fold)]]

    def get_failure(self) -> str | None:
        """Return a message if every candidate failed in some fold."""
        for fold_index, scores in enumerate(self.scores):
            if np.isnan(scores).all():
                return f"Every candidate of its sweep failed. {self.errors[fold_index, 0]}"
        return None


def list_candidates(grid: Grid) -> list[dict[str, Any]]:
    """Return every combination of the values of ``grid``. The last parameter varies fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def format_candidate(parameters: Mapping[str, Any]) -> str:
    """Return text such as ``lag=2, gain=30``."""
    return ", ".join(f"{name}={value}" for name, value in parameters.items())


def validate_grid(method: str, grid: Any, chain: Chain, fixed_parameters: dict[str, Any]) -> None:
    """Raise unless ``grid`` lists distinct values for parameters that steps of ``chain`` have."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(
            f"The sweep of '{method}' must map parameters to lists of values, got {grid!r}."
        )
    names = {name for step in iterate_estimators(chain) for name in step.get_params(deep=False)}
    for name, values in grid.items():
        if name not in names:
            raise InputError(f"No step of '{method}' has a parameter '{name}' to sweep.")
        if name in fixed_parameters:
            raise InputError(f"`{name}` is both set and swept for '{method}'. Omit one of them.")
        is_list = isinstance(values, list | tuple | range) and len(values) > 0
        if not is_list or len(set(map(str, values))) < len(values):
            raise InputError(
                f"The sweep of '{method}' needs a list of distinct values for '{name}', "
                f"got {values!r}."
            )


def run_sweep(
    recipe: Recipe,
    grid: Grid,
    signals: SignalSet,
    splits: list[Split],
    parameters: dict[str, Any],
    *,
    cache: FitCache | None = None,
    process_count: int | None = None,
    cluster: str | None = None,
) -> Sweep:
    """Fit each candidate on the training rows of each split, and score its validation rows.

    Args:
        recipe: The method.
        grid: The values of each swept parameter.
        signals: All scans. No job receives the test rows of its split.
        splits: Splits that have validation rows.
        parameters: The step parameters that all candidates share.
        cache: Keeps the scores of finished candidates. Their models are discarded.
        process_count: See ``jobs`` of ``compare``.
        cluster: The address of a Dask scheduler.
    """
    candidates = list_candidates(grid)
    chains = [recipe.build_chain(signals, **parameters | candidate) for candidate in candidates]
    results = np.full((len(splits), len(candidates), 2), np.nan)
    jobs: dict[tuple[str, int], Job] = {}
    indices: dict[tuple[str, int], tuple[int, int]] = {}
    paths: dict[tuple[str, int], Path] = {}
    data_key = compute_data_key(signals) if cache else None
    for fold_index, split in enumerate(splits):
        rows = ~split.test
        untested = signals.take(rows)
        inner_split = Split(split.name, split.train[rows], split.validation[rows], split.test[rows])
        for index, (candidate, chain) in enumerate(zip(candidates, chains, strict=True)):
            name = f"{recipe.name} ({format_candidate(candidate)})"
            job = Job(name, chain, untested, inner_split, cache=None)
            if cache:
                paths[job.key] = cache.get_path("sweep", data_key, chain, split)
                cached_scores = cache.load(paths[job.key])
                if cached_scores is not None:
                    results[fold_index, index] = cached_scores
                    continue
            jobs[job.key] = job
            indices[job.key] = fold_index, index

    errors = {}
    outcomes = run_jobs(list(jobs.values()), process_count, cluster)
    for key, outcome in track_progress(f"Sweep of {recipe.name}", outcomes, len(jobs)):
        if isinstance(outcome, str):
            errors[indices[key]] = outcome
            continue
        results[indices[key]] = _score_validation_rows(jobs[key], outcome)
        if cache and outcome.is_complete:
            cache.save(paths[key], results[indices[key]])
    folds = [split.name for split in splits]
    return Sweep(grid, signals.task, folds, results[..., 0], results[..., 1], errors)


def _score_validation_rows(job: Job, result: JobResult) -> tuple[float, float]:
    """Return the accuracy and the log loss, or the RMSE and NaN."""
    table = Trial.from_result(result, job.signals, job.split).predictions
    table = table[table["part"] == "validation"]
    classes = result.model.classes_
    if classes is None:
        return np.sqrt(np.mean((table["prediction"] - table["y_true"]) ** 2)), np.nan
    rows = job.split.validation
    is_true_class = job.signals.y[rows, None] == classes
    log_loss = -result.scores[rows][is_true_class].mean()
    return np.mean(table["prediction"] == table["y_true"]), log_loss
