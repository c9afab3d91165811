"""Verdicts on classes."""

from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np
import pandas as pd
from scipy.special import softmax

from baselines.ensemble import ViewBlend
from baselines.metrics import compute_log_probabilities
from sdp.records import register_record
from sdp.task import Task
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.claims import compute_claim_thresholds, compute_margins
from training.postprocessing.conformal import ConformalClassifier
from training.postprocessing.diagnostics import Diagnostics
from training.postprocessing.scale import find_shape_candidates
from training.postprocessing.thresholds import Thresholds
from training.postprocessing.verdicts import Verdict


@register_record
@dataclass(frozen=True, eq=False, kw_only=True)
class ClassificationCalibrator(Calibrator):
    """Gives calibrated confidences, candidate sets, and the classes that a scan contradicts.

    Attributes:
        classes: The sorted labels.
        genera: The genus of each class, if the training scans had genera.
        shape_classifier: A gain-invariant classifier, or None for waveforms.
    """

    task: ClassVar[Task] = Task.CLASSIFICATION
    classes: np.ndarray
    genera: dict[str, str]
    shape_classifier: ViewBlend | None

    @property
    def testable_classes(self) -> np.ndarray:
        """The classes that have enough references for a claim of them to be contradicted."""
        return self.classes[np.isfinite(self.thresholds[0].min_claim_margins)]

    @override
    def encode_y(self, y: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.classes, y)

    @override
    def get_notes(self) -> list[str]:
        notes = super().get_notes()
        unscored = np.setdiff1d(self.classes, self.references.y[self.references.is_scored])
        if self.specimen_count and len(unscored):
            notes.append(f"No specimen of {', '.join(unscored)} could be held out. Measure more.")
        return notes

    @override
    def assign_verdicts(
        self,
        scores: np.ndarray,
        diagnostics: Diagnostics,
        thresholds: Thresholds,
        required_candidates: np.ndarray | bool = False,
    ) -> pd.DataFrame:
        conformal: ConformalClassifier = thresholds.conformal
        probabilities = conformal.predict_proba(scores)
        is_candidate = conformal.predict_set(scores) | required_candidates
        if self.shape_classifier is not None:
            shape_probabilities = softmax(diagnostics.shape_scores, axis=1)
            is_candidate |= find_shape_candidates(probabilities, shape_probabilities)
        candidates = [
            tuple(self.classes[order[mask[order]]].tolist())
            for order, mask in zip(np.argsort(-probabilities), is_candidate, strict=True)
        ]
        reasons = thresholds.find_reasons(diagnostics)
        verdicts = np.select(
            [reasons != "", is_candidate.sum(axis=1) > 1],
            [Verdict.UNKNOWN.value, Verdict.AMBIGUOUS.value],
            Verdict.IDENTIFIED.value,
        )
        # By Laplace's rule of succession, n correct specimens support no higher confidence.
        max_confidence = (thresholds.specimen_count + 1) / (thresholds.specimen_count + 2)
        confidences = np.minimum(probabilities.max(axis=1), max_confidence)
        margins = compute_margins(conformal.inverse_temperature * scores)
        is_excluded = (margins < thresholds.min_claim_margins) & ~is_candidate
        is_excluded &= thresholds.find_comparable_rows(diagnostics)[:, None]
        table = pd.DataFrame(
            {
                "prediction": [names[0] for names in candidates],
                "confidence": confidences if self.specimen_count else np.nan,
                "verdict": verdicts,
                "candidates": candidates,
                "reason": reasons,
                "excluded_classes": [tuple(self.classes[mask].tolist()) for mask in is_excluded],
            }
        )
        if self.genera:
            table["genus"] = [
                None if reason else self._find_common_genus(names)
                for names, reason in zip(candidates, reasons, strict=True)
            ]
        return table

    @override
    def _conformalize(
        self, scores: np.ndarray, y: np.ndarray, groups: np.ndarray
    ) -> tuple[ConformalClassifier, np.ndarray]:
        conformal = ConformalClassifier.conformalize(scores, y, groups, self.level)
        scores = conformal.inverse_temperature * scores
        return conformal, compute_claim_thresholds(scores, y, groups, self.level)

    @override
    def _compute_metric(self, scores: np.ndarray, y: np.ndarray) -> float:
        return float(np.mean(scores.argmax(axis=1) == y))

    @override
    def _compute_shape_scores(self, values: np.ndarray) -> np.ndarray:
        if self.shape_classifier is None:
            return super()._compute_shape_scores(values)
        return compute_log_probabilities(self.shape_classifier.predict_proba(values))

    def _find_common_genus(self, names: tuple[str, ...]) -> str | None:
        genera = {self.genera[name] for name in names}
        return genera.pop() if len(genera) == 1 else None
