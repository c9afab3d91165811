"""The result of a comparison."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, override

import numpy as np
import pandas as pd

from sdp.signals import SignalSet
from training.comparison.sweep import Sweep
from training.comparison.trials import Trial
from training.data.splits import Scheme
from training.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every method's trials on the same splits. ``write_report`` summarises it.

    Attributes:
        signals: The valid scans.
        recipes: The recipes of the methods that succeeded.
        scheme: How the scans were split. It is ``checkpoint`` if a checkpoint determined that.
        seed: The seed of the splits.
        trials: One trial for each split, by method name.
        by_scan: The same comparison with specimens ignored, if it was requested.
        failures: The error message of each method that failed.
        sweeps: The validation scores of each swept method's candidates, by method name.
        checkpoint_names: The methods that are checkpoints, and so were not fitted.
        notes: Sentences on a checkpoint's split.
    """

    signals: SignalSet
    recipes: list[Recipe]
    scheme: Scheme | Literal["checkpoint"]
    seed: int
    trials: dict[str, list[Trial]]
    by_scan: Comparison | None = None
    failures: dict[str, str] = field(default_factory=dict)
    sweeps: dict[str, Sweep] = field(default_factory=dict)
    checkpoint_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @override
    def __repr__(self) -> str:
        return f"Comparison({list(self.trials)}, split={self.scheme!r}, {len(self.signals)} scans)"

    def get_test_scores(self, method: str) -> np.ndarray:
        """Return each scan's raw scores from the split that tested it, or NaN."""
        scores = np.full_like(self.trials[method][0].scores, np.nan)
        for trial in self.trials[method]:
            scores[trial.split.test] = trial.scores[trial.split.test]
        return scores

    def get_predictions(self, method: str, part: str = "test") -> pd.DataFrame:
        """Return a method's predictions in all splits for ``train``, ``validation`` or ``test``."""
        table = self._predictions[method]
        return table[table["part"] == part]

    @cached_property
    def _predictions(self) -> dict[str, pd.DataFrame]:
        """Each method's predictions in all splits and parts, in the order of the scans."""
        return {
            method: pd.concat(
                trial.predictions.assign(fold=trial.split.name) for trial in trials
            ).sort_index(kind="stable")
            for method, trials in self.trials.items()
        }
