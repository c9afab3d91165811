"""A trained method, with what it needs to check and to convert new scans."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, cast, override

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from sdp.alignment import concatenate_scans, convert_units
from sdp.base import get_task, iterate_steps
from sdp.corrections import has_detector_steps
from sdp.exceptions import InputError
from sdp.pipeline import Chain
from sdp.records import register_record
from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.progress import track_progress
from training.data.batching import iterate_batches, replace_with_specimen_means
from training.data.input_spec import InputSpec, list_training_notes
from training.data.instrument_transform import InstrumentTransform
from training.data.provenance import Provenance
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.classification import ClassificationCalibrator
from training.postprocessing.predictions import tabulate_predictions
from training.postprocessing.regression import RegressionCalibrator
from training.postprocessing.scale import validate_percent_scale
from training.postprocessing.scan_scores import ScanScores
from training.postprocessing.scores import compute_raw_scores

type Scans = SignalSet | Iterable[SignalSet] | ArrayLike

_QUIET_IMPACT_REASON = "blank: the peak is below the training minimum"


@register_record
@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted chain of steps, with the calibration of its verdicts. ``train`` returns one.

    Attributes:
        method: The recipe's name.
        chain: The fitted steps.
        input_spec: The axis, the units and the corrections of the training scans.
        training_notes: What the steps lacked, or inferred from the data.
        calibrator: Gives the verdicts. The models of a comparison have none.
        transfer: After ``adapt``, maps the new instrument's scans to the old one's.
        provenance: The recipe, the training data's size and fingerprint, and library versions.
    """

    method: str
    chain: Chain
    input_spec: InputSpec
    training_notes: tuple[str, ...] = ()
    calibrator: Calibrator | None = None
    transfer: InstrumentTransform | None = None
    provenance: Provenance | None = None

    @classmethod
    def from_chain(cls, method: str, chain: Chain, signals: SignalSet) -> Self:
        """Return the uncalibrated model of a ``chain`` that was fitted on ``signals``."""
        notes = list_training_notes(signals, chain.get_notes())
        return cls(method, chain, InputSpec.from_signals(signals), notes)

    @override
    def __repr__(self) -> str:
        output = "regression" if self.classes_ is None else f"{len(self.classes_)} classes"
        return f"Model({self.method!r}, {output}, {len(self.input_spec.axis)} channels)"

    @property
    def task(self) -> Task:
        """Classification or regression."""
        return self.calibrator.task if self.calibrator else get_task(self.chain)

    @property
    def classes_(self) -> np.ndarray | None:
        """The sorted labels, or None in regression."""
        if isinstance(self.calibrator, ClassificationCalibrator):
            return self.calibrator.classes
        if isinstance(self.calibrator, RegressionCalibrator) or self.task == Task.REGRESSION:
            return None
        return self.chain.classes_

    @property
    def notes(self) -> list[str]:
        """The ``training_notes``, and warnings about the coverage of the verdicts."""
        return [*self.training_notes, *(self.calibrator.get_notes() if self.calibrator else [])]

    def predict(
        self,
        signals: Scans,
        by_specimen: bool = False,
        each_impact: bool = False,
        claimed: str | None = None,
    ) -> pd.DataFrame:
        """Predict new scans, with verdicts.

        Args:
            signals: A ``SignalSet``; an iterable of them, of which one is held at a time; or an
                array with one scan a row, on the model's axis and in its units.
            by_specimen: Give a row for each specimen.
            each_impact: Give a row for each impact instead of each recording.
            claimed: The class that the scans are claimed to be, where they have no claim.

        Returns:
            The table of ``sdp predict``, with the columns ``sample``, ``prediction``,
            ``confidence``, ``verdict`` and others. Its index is each row's first scan.
        """
        return tabulate_predictions(
            self.score_scans(signals),
            self.classes_,
            self.calibrator,
            by_specimen,
            each_impact,
            claimed,
        )

    def predict_proba(self, signals: Scans) -> np.ndarray:
        """Return each scan's calibrated probabilities, with a column for each of ``classes_``.

        ``signals`` is as for ``predict``. An invalid scan has NaN. The probabilities assume that
        the scan is of a known class, which only the verdict of ``predict`` checks.
        """
        if self.task == Task.REGRESSION:
            raise InputError("A regression model has no probabilities. Use predict.")
        scores = self.score_scans(signals).scores
        if self.calibrator is None:
            return softmax(scores, axis=1)
        return self.calibrator.get_thresholds(1).conformal.predict_proba(scores)

    def set_device(self, device: str) -> None:
        """Run any networks on ``device``: ``auto``, ``cpu``, ``cuda`` or ``mps``."""
        for step in iterate_steps(self.chain, fitted=True):
            step.set_device(device)

    def score_scans(self, signals: Scans) -> ScanScores:
        """Return the raw scores and the diagnostics of each scan."""
        if isinstance(signals, np.ndarray | pd.DataFrame | pd.Series) or _is_nested_list(signals):
            signals = self._wrap_array(signals)
        total = len(signals) if isinstance(signals, SignalSet) else None
        parts = [signals] if isinstance(signals, SignalSet) else cast(Iterable[SignalSet], signals)
        if self.input_spec.averaged:
            all_scans = concatenate_scans([self.align_signals(part) for part in parts])
            parts = [replace_with_specimen_means(all_scans)]
        results: list[ScanScores] = []
        with track_progress("Predicting", total=total) as progress:
            for batch in iterate_batches(parts, self.align_signals):
                batch = self._apply_transfer(batch)
                if not results:
                    self._validate_scale(batch)
                results.append(self.score_prepared_scans(batch))
                progress.update(len(batch))
        return ScanScores.concatenate(results)

    def score_prepared_scans(
        self, signals: SignalSet, scores: np.ndarray | None = None
    ) -> ScanScores:
        """Do as ``score_scans`` for the result of ``prepare_signals``, reusing any ``scores``."""
        if self.calibrator is None:
            scores = compute_raw_scores(self.chain, signals) if scores is None else scores
            return ScanScores.from_signals(signals, scores)
        is_invalid = np.asarray(signals.invalid_reasons) != ""
        values = signals.values
        if is_invalid.any():
            # An invalid scan may break a step, so a reference is scored instead, and discarded.
            values = np.where(is_invalid[:, None], self.calibrator.references.values[0], values)
        if scores is None:
            scores = compute_raw_scores(self.chain, replace(signals, values=values))
        diagnostics = self.calibrator.compute_diagnostics(values)
        return ScanScores.from_signals(signals, scores, diagnostics).discard_scores(is_invalid)

    def prepare_signals(self, signals: SignalSet) -> SignalSet:
        """Return the scans as the first step receives them."""
        return self._apply_transfer(self.align_signals(signals))

    def align_signals(self, signals: SignalSet) -> SignalSet:
        """Return the scans corrected, screened, in the model's units and on its axis."""
        self._validate_splice(signals)
        converted = self.input_spec.convert_signals(signals)
        aligned = self.input_spec.resample_signals(converted)
        if self.calibrator is None or signals.invalid_reasons is not None:
            return aligned
        return replace(aligned, invalid_reasons=self._screen_scans(converted, self.calibrator))

    def _wrap_array(self, array: Any) -> SignalSet:
        values, spec = np.atleast_2d(np.asarray(array, dtype=float)), self.input_spec
        if values.ndim != 2 or values.shape[1] != len(spec.axis) or not len(values):
            raise InputError(
                f"The array must have shape (scans, {len(spec.axis)}), got {values.shape}. "
                "For scans on another axis, pass a SignalSet."
            )
        rates = {"sample_rate": np.full(len(values), spec.sample_rate)} if spec.sample_rate else {}
        names = np.arange(len(values))
        return SignalSet(
            values, spec.axis, names, metadata=rates, x_unit=spec.x_unit, source="the array"
        )

    def _apply_transfer(self, signals: SignalSet) -> SignalSet:
        if self.transfer is None:
            return signals
        return replace(signals, values=self.transfer.transform(signals.values))

    def _validate_scale(self, signals: SignalSet) -> None:
        spec = self.input_spec
        is_scale_stated = spec.y_unit and signals.y_unit and not signals.scale_guessed
        if self.calibrator and not (is_scale_stated or spec.is_waveform):
            values = signals.values[signals.invalid_reasons == ""]
            validate_percent_scale(values, self.calibrator.references.values, signals.source)

    def _validate_splice(self, signals: SignalSet) -> None:
        """Raise if ``signals`` are spliced, and the references have steps at their joins."""
        spec = self.input_spec
        if not signals.spliced or spec.joins or self.calibrator is None or self.transfer:
            return
        library = self.calibrator.references
        references = SignalSet(
            library.values, spec.axis, library.specimen_names, x_unit=spec.x_unit
        )
        if has_detector_steps(convert_units(references, signals.join_unit, None), signals.joins):
            raise InputError(
                f"{signals.source} is corrected with `splice`, but the model's training scans were "
                "not. Predict on the uncorrected scans, or train with `splice`."
            )

    def _screen_scans(self, signals: SignalSet, calibrator: Calibrator) -> np.ndarray:
        """Screen the channels nearest to the model's, since interpolation hides constant runs."""
        axis = self.input_spec.axis
        midpoints = (signals.axis[1:] + signals.axis[:-1]) / 2
        channels = np.unique(np.searchsorted(midpoints, axis))
        values = signals.values[:, channels]
        reasons = calibrator.screen.find_reasons(values, signals.axis[channels], axis)
        if not signals.has_impacts:
            return reasons
        is_quiet = np.abs(signals.values).max(axis=1) < self.input_spec.min_impact_peak
        return np.where(is_quiet, _QUIET_IMPACT_REASON, reasons)


def _is_nested_list(value: object) -> bool:
    return isinstance(value, list | tuple) and not (value and isinstance(value[0], SignalSet))
