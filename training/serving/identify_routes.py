"""The requests of the Identify tab. Each carries the files, since the server keeps none."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import pandas as pd
from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel, StringConstraints

from sdp.exceptions import InputError
from training.reports.evidence_batch import PredictedBatch
from training.reports.evidence_case import CaseDetails, FileDigest
from training.reports.evidence_findings import Status
from training.reports.flags import format_flags
from training.reports.tables import write_table
from training.serving.api import MAX_TEXT_LENGTH
from training.serving.intake import assign_specimens, read_usable_files
from training.serving.service import ModelService, Service
from training.serving.uploads import store_uploads

# Other requests wait while an archive is rendered.
_MAX_ARCHIVED_REPORTS = 200

type Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH)]

router = APIRouter(prefix="/page", include_in_schema=False)


class CaseForm(BaseModel):
    """The Identify form. ``specimens`` and ``claims`` have an entry for each of ``files``."""

    files: list[UploadFile]
    specimens: list[Text] = []
    claims: list[Text] = []
    case_number: str = ""
    operator: str = ""
    instrument: str = ""

    @property
    def case(self) -> CaseDetails:
        """The heading of the reports."""
        return CaseDetails(self.case_number, self.operator, self.instrument)


class SpecimenSummary(BaseModel):
    """One entry of the list of results."""

    name: str
    status: Status
    label: str
    headline: str


class IdentifyResponse(BaseModel):
    """The results of a form. ``file_messages`` has an entry for each file, empty if it was used."""

    file_messages: list[str]
    specimens: list[SpecimenSummary] = []
    notes: list[str] = []
    csv: str = ""


class ReportResponse(BaseModel):
    """The HTML of one specimen's summary and of its case report."""

    summary: str
    report: str
    file_name: str


class _Outcome(NamedTuple):
    batch: PredictedBatch | None
    file_messages: list[str]
    notes: list[str]
    digests: list[FileDigest]

    def require_batch(self) -> PredictedBatch:
        if self.batch is None:
            raise InputError("\n".join(self.file_messages))
        return self.batch


@router.post("/identify")
def identify_specimens(service: Service, form: Annotated[CaseForm, Form()]) -> IdentifyResponse:
    """Return the verdict of each specimen, and the message of each unused file."""
    with service.lock_model():
        batch, file_messages, notes, _ = _predict_form(service, form)
    if batch is None:
        return IdentifyResponse(file_messages=file_messages)
    summaries = [
        SpecimenSummary(name=item.result["sample"], **item.finding._asdict())
        for item in batch.specimens
    ]
    csv = _format_csv(batch.tabulate())
    return IdentifyResponse(file_messages=file_messages, specimens=summaries, notes=notes, csv=csv)


@router.post("/reports/{index}")
def render_report(
    service: Service, index: int, form: Annotated[CaseForm, Form()]
) -> ReportResponse:
    """Return the summary and the case report of the specimen at ``index``."""
    with service.lock_model():
        outcome = _predict_form(service, form)
        batch = outcome.require_batch()
        if not 0 <= index < len(batch.specimens):
            raise InputError(f"index must be in [0, {len(batch.specimens)}), got {index}.")
        summary, report = service.renderer.render_specimen(batch, index, form.case, outcome.digests)
    return ReportResponse(summary=summary, report=report, file_name=batch.format_report_name(index))


@router.post("/archive")
def archive_reports(service: Service, form: Annotated[CaseForm, Form()]) -> Response:
    """Return a zip archive of all case reports, their index and the table."""
    content = io.BytesIO()
    with service.lock_model(), zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        outcome = _predict_form(service, form)
        batch = outcome.require_batch()
        if len(batch.specimens) > _MAX_ARCHIVED_REPORTS:
            raise InputError(
                f"An archive holds at most {_MAX_ARCHIVED_REPORTS} reports, got "
                f"{len(batch.specimens)} specimens. Add fewer files, or use sdp predict --evidence."
            )
        for name, page in service.renderer.render_pages(batch, form.case, outcome.digests):
            archive.writestr(name, page)
        archive.writestr("predictions.csv", _format_csv(batch.tabulate()))
    return Response(content.getvalue(), media_type="application/zip")


def _predict_form(service: ModelService, form: CaseForm) -> _Outcome:
    if not {len(form.specimens), len(form.claims)} <= {0, len(form.files)}:
        raise InputError("specimens and claims must be absent, or have an entry for each file.")
    with store_uploads(form.files) as uploads:
        signals, messages = read_usable_files(uploads, service.model, service.options)
        digests = [item for item in uploads.compute_digests() if item.name not in messages]
    file_messages = [format_flags(messages.get(name, "")) for name in uploads.paths]
    if signals is None:
        return _Outcome(None, file_messages, [], digests)
    specimens = dict(zip(uploads.paths, form.specimens, strict=False))
    claims = dict(zip(uploads.paths, form.claims, strict=False))
    batch = PredictedBatch(service.model, assign_specimens(signals, specimens, claims))
    return _Outcome(batch, file_messages, list(map(format_flags, signals.notes)), digests)


def _format_csv(table: pd.DataFrame) -> str:
    """Return the text of the file that ``sdp predict`` would write."""
    with TemporaryDirectory(prefix="sdp-table-") as directory:
        path = Path(directory, "predictions.csv")
        write_table(table, path)
        return path.read_bytes().decode()
