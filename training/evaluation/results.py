"""The result of an evaluation."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import override

import pandas as pd

from sdp.signals import SignalSet
from training.evaluation.metrics import compute_metrics, compute_novel_class_rates
from training.model import Model


class Status(StrEnum):
    """How a row enters the evaluation."""

    EVALUATED = "evaluated"
    NOVEL_CLASS = "class not in model"
    TRAINING_SCAN = "training scan"
    TRAINING_SPECIMEN = "training specimen"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's predictions for labelled scans. ``write_evaluation`` makes a report of it.

    Attributes:
        model: The evaluated model.
        signals: All scans that were given.
        predictions: The table of ``Model.predict``, with ``y_true``, ``group``, ``status``, and
            ``training_scan``, which names the training scan that the row duplicates.
        specimen_predictions: The same with a row for each specimen, or None if none are known.
        notes: Sentences on the specimens, and on the scans that were left out.
        warnings: Sentences on leakage that could not be checked for.
    """

    model: Model
    signals: SignalSet
    predictions: pd.DataFrame
    specimen_predictions: pd.DataFrame | None
    notes: list[str]
    warnings: list[str]

    @override
    def __repr__(self) -> str:
        return f"Evaluation({self.model.method!r}, {len(self.signals)} scans)"

    @property
    def units(self) -> list[str]:
        """The units of prediction: ``scan`` and, if specimens are known, ``specimen``."""
        return ["scan"] if self.specimen_predictions is None else ["scan", "specimen"]

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """The metrics and the verdict rates by name, for each of ``units``."""
        task = self.model.task
        return {
            unit: compute_metrics(self.get_rows(unit), task)
            | compute_novel_class_rates(self.get_rows(unit, Status.NOVEL_CLASS))
            for unit in self.units
        }

    @cached_property
    def results(self) -> pd.DataFrame:
        """One row: ``method``, the metrics by scan, and those by specimen as ``specimen_*``."""
        row: dict[str, str | float] = {"method": self.model.method}
        for unit, metrics in self.metrics.items():
            prefix = "" if unit == "scan" else f"{unit}_"
            row |= {f"{prefix}{name}": value for name, value in metrics.items()}
        leaked_rows = self.get_rows("scan", Status.TRAINING_SCAN, Status.TRAINING_SPECIMEN)
        return pd.DataFrame([row | {"leaked_scans": len(leaked_rows)}])

    def get_rows(self, unit: str = "scan", *statuses: Status) -> pd.DataFrame:
        """Return the predictions of a ``unit`` with any of ``statuses``, by default evaluated."""
        table = self.predictions
        if unit == "specimen" and self.specimen_predictions is not None:
            table = self.specimen_predictions
        return table[table["status"].isin(statuses or [Status.EVALUATED])]
