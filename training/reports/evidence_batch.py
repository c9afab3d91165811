"""The predictions of a batch of scans, arranged by specimen."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from sdp.signals import SignalSet
from sdp.utils.files import sanitize_file_name
from training.model import Model
from training.postprocessing.predictions import tabulate_predictions
from training.postprocessing.scan_scores import ScanScores
from training.reports.evidence_calibration import CalibrationView, NoveltyCheck
from training.reports.evidence_findings import Finding, Result, describe_result


class SpecimenResult(NamedTuple):
    """One specimen's prediction.

    Attributes:
        result: Its row of the detailed predictions, without missing values.
        checks: Its novelty scores, with their thresholds.
        finding: The result in words.
    """

    result: Result
    checks: list[NoveltyCheck]
    finding: Finding


@dataclass(frozen=True, eq=False)
class SpecimenScans:
    """One specimen's scans, as the model's first step receives them.

    Attributes:
        all_scans: All of them.
        plotted_scans: The valid ones or, if there are none, all of them.
        table: The prediction of each of ``all_scans``.
    """

    all_scans: SignalSet
    plotted_scans: SignalSet
    table: pd.DataFrame


class PredictedBatch:
    """New scans with the result of each specimen.

    Args:
        model: A model with a calibrator.
        signals: The new scans.
        claimed: The class that the scans are claimed to be, where they have no claim.
        scores: The result of ``model.score_scans(signals)``, if it is already computed.

    Attributes:
        specimens: The results, in the order of ``model.predict(signals, by_specimen=True)``.
    """

    def __init__(
        self,
        model: Model,
        signals: SignalSet,
        claimed: str | None = None,
        scores: ScanScores | None = None,
    ) -> None:
        calibration = CalibrationView(model)
        self._model, self._claimed = model, claimed
        self._signals = model.prepare_signals(signals)
        self._scores = (scores or model.score_scans(signals)).group_by_directory(model.classes_)
        self._scan_table = tabulate_predictions(
            self._scores, model.classes_, model.calibrator, each_impact=True
        )
        rows = [row.dropna().to_dict() for _, row in self.tabulate(detailed=True).iterrows()]
        self.specimens = [
            SpecimenResult(row, checks, describe_result(row, checks, calibration))
            for row, checks in zip(rows, calibration.list_checks(self._scores), strict=True)
        ]

    def tabulate(self, detailed: bool = False) -> pd.DataFrame:
        """Return the table of ``sdp predict --by-specimen``."""
        return tabulate_predictions(
            self._scores,
            self._model.classes_,
            self._model.calibrator,
            by_specimen=True,
            claimed=self._claimed,
            detailed=detailed,
        )

    def format_report_name(self, index: int) -> str:
        """Return the file name of the report of the specimen at ``index``."""
        digit_count = len(str(len(self.specimens)))
        name = sanitize_file_name(self.specimens[index].result["sample"])
        return f"{index + 1:0{digit_count}}-{name}.html"

    def get_scans(self, index: int) -> SpecimenScans:
        """Return the scans of the specimen at ``index`` of ``specimens``."""
        is_member = self._scores.specimen_ids == index
        is_valid = is_member & self._scores.is_valid
        return SpecimenScans(
            self._signals.take(is_member),
            self._signals.take(is_valid if is_valid.any() else is_member),
            self._scan_table[is_member],
        )
