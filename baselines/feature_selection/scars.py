"""Stability competitive adaptive reweighted sampling with an SVM."""

from concurrent.futures import Executor
from typing import ClassVar, Self

import numpy as np

from baselines.feature_selection.base import EliminationSelector, compute_importances
from baselines.parallel import open_thread_pool
from baselines.svm.cross_validation import KernelCrossValidator
from baselines.svm.solver import solve_svm
from sdp.constraints import POSITIVE_INTEGER, POSITIVE_NUMBER, SEED, Constraints
from sdp.model_selection import make_holdout_masks
from sdp.task import Task
from sdp.utils.progress import track_progress

_HOLDOUT_FRACTION = 1 / 5


class SVMSCARS(EliminationSelector):
    """Samples fewer variables in each round, favouring those with stable SVM coefficients.

    The count falls exponentially, from all variables in the first round to one in the last.

    Args:
        rounds: Number of rounds.
        fits: SVMs in each round, each on a random four fifths of every class's specimens.
        C: Penalty of the SVM, on standardised variables.
        min_keep: The fewest variables to keep.
        random_state: Seed of the subsamples, the sampling of variables and the inner folds.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "rounds": [POSITIVE_INTEGER],
        "fits": [POSITIVE_INTEGER],
        "C": [POSITIVE_NUMBER],
        "min_keep": [POSITIVE_INTEGER],
        "random_state": SEED,
    }

    def __init__(
        self,
        rounds: int = 30,
        fits: int = 50,
        C: float = 1.0,
        min_keep: int = 1,
        random_state: int | None = 0,
    ) -> None:
        self.rounds = rounds
        self.fits = fits
        self.C = C
        self.min_keep = min_keep
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Run the rounds, and keep the best one's variables. ``groups`` has the specimen ids."""
        X, y, groups = self._prepare_training_data(X, y, groups)
        rng = np.random.default_rng(self.random_state)
        validator = KernelCrossValidator(y, Task.CLASSIFICATION, self._make_folds(y, groups))
        counts = np.geomspace(X.shape[1], 1, self.rounds).round().astype(int)
        subset = np.arange(X.shape[1])
        subsets, futures = [], []
        with open_thread_pool() as pool:
            for next_count in track_progress("Sampling variables", [*counts[1:], 0]):
                variables = X.take(subset, axis=1)
                gram = variables @ variables.T
                subsets.append(subset)
                futures.append(pool.submit(validator.compute_scores, gram, self.C))
                if next_count in (0, len(subset)):
                    continue
                seed = int(rng.integers(2**31))
                holdout_masks = make_holdout_masks(
                    y, groups, Task.CLASSIFICATION, _HOLDOUT_FRACTION, seed, self.fits
                )
                stability = self._compute_stability(variables, gram, y, ~holdout_masks, pool)
                probabilities = stability / stability.sum()
                subset = np.sort(rng.choice(subset, next_count, replace=False, p=probabilities))
            predictions = np.array([future.result().argmax(axis=1) for future in futures])
        correct_counts = np.sum(predictions == validator.y_validation, axis=1)
        best_round = self._select_round(counts, correct_counts, len(validator.y_validation))
        self.support_ = np.isin(subsets[0], subsets[best_round])
        return self

    def _compute_stability(
        self,
        variables: np.ndarray,
        gram: np.ndarray,
        y: np.ndarray,
        subsample_masks: np.ndarray,
        pool: Executor,
    ) -> np.ndarray:
        """Return the mean over the standard deviation of each variable's importance."""

        def fit_subsample(rows: np.ndarray) -> np.ndarray:
            duals, _ = solve_svm(
                gram[rows].take(rows, axis=1), y[rows], Task.CLASSIFICATION, self.C
            )
            is_support = duals.any(axis=1)
            return compute_importances(variables[rows[is_support]].T @ duals[is_support])

        importances = np.array(list(pool.map(fit_subsample, map(np.flatnonzero, subsample_masks))))
        epsilon = 1e-12 * importances.mean() or 1.0
        # Every variable needs a nonzero probability, or a round could not reach its count.
        return importances.mean(axis=0) / (importances.std(axis=0) + epsilon) + 1e-12
