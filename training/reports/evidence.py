"""A case report for each specimen, which prints on one sheet, and an index of them."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from sdp.exceptions import InputError
from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.files import validate_output_path, write_atomically
from sdp.utils.progress import track_progress
from training.model import Model
from training.postprocessing.scan_scores import ScanScores
from training.reports.evidence_batch import PredictedBatch
from training.reports.evidence_calibration import CalibrationView
from training.reports.evidence_case import (
    CaseDetails,
    FileDigest,
    combine_digests,
    hash_input_files,
    select_input_digests,
)
from training.reports.evidence_figures import ReferenceComparer
from training.reports.evidence_findings import format_check, format_number
from training.reports.pages import render_page

INDEX_NAME = "index.html"


def write_evidence(
    model: Model,
    signals: SignalSet,
    output_directory: str | Path,
    claimed: str | None = None,
    scores: ScanScores | None = None,
    case: CaseDetails | None = None,
    model_path: str | Path | None = None,
    data_path: str | Path | None = None,
) -> list[Path]:
    """Write an HTML case report for each specimen, and ``index.html``, which lists them.

    Args:
        model: A model from ``train``.
        signals: The new scans.
        output_directory: A directory without earlier pages. It is created if it is missing.
        claimed: The class that the scans are claimed to be, where they have no claim.
        scores: The result of ``model.score_scans(signals)``, if it is already computed.
        case: The case number, the operator and the instrument.
        model_path: The file of ``model``, whose SHA-256 the reports then state.
        data_path: The file or directory of ``signals``, likewise.

    Returns:
        The paths of the reports, in the order of ``model.predict(signals, by_specimen=True)``.

    Raises:
        InputError: The directory has pages already, or the model has no reference scans.
    """
    directory = Path(output_directory)
    validate_evidence_directory(directory)
    renderer = EvidenceRenderer(
        model, FileDigest.from_path(Path(model_path)) if model_path else None
    )
    input_digests = hash_input_files(Path(data_path), signals) if data_path else []
    batch = PredictedBatch(model, signals, claimed, scores)
    paths = []
    for name, page in renderer.render_pages(batch, case or CaseDetails(), input_digests):
        with write_atomically(directory / name) as temporary_path:
            temporary_path.write_text(page, encoding="utf-8")
        paths.append(directory / name)
    return [path for path in paths if path.name != INDEX_NAME]


def validate_evidence_directory(directory: Path) -> None:
    """Raise if ``directory`` is not writable, or has earlier pages, which may be signed records."""
    if any(directory.glob("[0-9]*-*.html")) or (directory / INDEX_NAME).exists():
        raise InputError(f"{directory} holds evidence pages already. Choose another directory.")
    validate_output_path(directory / INDEX_NAME)


class EvidenceRenderer:
    """Renders the pages of one model, whose file has ``model_digest`` if it was saved."""

    def __init__(self, model: Model, model_digest: FileDigest | None) -> None:
        self._comparer = ReferenceComparer(model)
        self._context = {
            "model": model,
            "model_digest": model_digest,
            "calibration": CalibrationView(model),
            "is_regression": model.task == Task.REGRESSION,
            "format_number": format_number,
            "format_check": format_check,
            "combine_digests": combine_digests,
        }

    def render_pages(
        self, batch: PredictedBatch, case: CaseDetails, input_digests: list[FileDigest]
    ) -> Iterator[tuple[str, str]]:
        """Yield the file name and the HTML of each report, then of the index."""
        names = [batch.format_report_name(index) for index in range(len(batch.specimens))]
        for index in track_progress("Evidence", range(len(names))):
            context = self._build_context(batch, index, input_digests)
            yield names[index], self._render("evidence.html", case, **context)
        reports = list(zip(names, batch.specimens, strict=True))
        context = {"reports": reports, "input_digests": input_digests}
        yield INDEX_NAME, self._render("evidence_index.html", case, **context)

    def render_specimen(
        self, batch: PredictedBatch, index: int, case: CaseDetails, input_digests: list[FileDigest]
    ) -> tuple[str, str]:
        """Return one specimen's finding and figures as an HTML fragment, and its report."""
        context = self._build_context(batch, index, input_digests, with_narrow=True)
        summary = self._render("evidence_summary.html", case, **context)
        return summary, self._render("evidence.html", case, **context)

    def _build_context(
        self,
        batch: PredictedBatch,
        index: int,
        input_digests: list[FileDigest],
        with_narrow: bool = False,
    ) -> dict[str, Any]:
        specimen, scans = batch.specimens[index], batch.get_scans(index)
        predictions = scans.table.fillna({"prediction": ""})
        return {
            **specimen._asdict(),
            "comparison": self._comparer.compare(specimen.result, scans.plotted_scans, with_narrow),
            "scan_count": len(scans.table),
            "scan_unit": "impact" if scans.all_scans.has_impacts else "scan",
            "verdict_counts": predictions.value_counts(["verdict", "prediction"]),
            "source": Path(scans.all_scans.source).name,
            "input_digests": select_input_digests(input_digests, scans.all_scans),
        }

    def _render(self, template_name: str, case: CaseDetails, **context: Any) -> str:
        timestamp = datetime.now().astimezone().isoformat(" ", "minutes")
        return render_page(
            template_name, case=case, timestamp=timestamp, **self._context, **context
        )
