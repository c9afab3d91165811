"""The public HTTP API."""

from typing import Annotated

from fastapi import APIRouter, File, Form, UploadFile
from pydantic import BaseModel, Field

from sdp.utils.text import format_names
from training.reports.flags import format_flags
from training.serving.service import Service
from training.serving.uploads import store_uploads

MAX_TEXT_LENGTH = 200
_EXAMPLE_ROW = {
    "sample": "plank-1",
    "prediction": "oak",
    "confidence": 0.98,
    "verdict": "identified",
    "candidates": "oak",
    "reason": "",
}

router = APIRouter(prefix="/api", tags=["Prediction"])


class PredictionResponse(BaseModel):
    """The predictions of the uploaded scans."""

    predictions: list[dict[str, str | int | float | None]] = Field(
        description="The rows of the table of `sdp predict`, with its keys and in its order.",
        examples=[[_EXAMPLE_ROW]],
    )
    notes: list[str] = Field(
        description="Warnings about the model, conversions, and files that were skipped.",
        examples=[[]],
    )


class ErrorResponse(BaseModel):
    """Why a request was rejected."""

    detail: str = Field(description="The problem, its location and the fix.")


@router.post(
    "/predict",
    summary="Predict the class or the target of scans",
    responses={
        400: {"model": ErrorResponse, "description": "Too many files, or a foreign Host"},
        403: {"model": ErrorResponse, "description": "A foreign Origin"},
        413: {"model": ErrorResponse, "description": "The upload is too large"},
        422: {"model": ErrorResponse, "description": "A file or a field is invalid"},
    },
)
def predict_scans(
    service: Service,
    files: Annotated[list[UploadFile], File(description="Instrument files, tables or WAV files.")],
    by_specimen: Annotated[bool, Form(description="Give a row for each specimen.")] = False,
    each_impact: Annotated[
        bool, Form(description="Give a row for each impact instead of each recording.")
    ] = False,
    claimed: Annotated[
        str,
        Form(description="The class to check against.", max_length=MAX_TEXT_LENGTH, examples=[""]),
    ] = "",
) -> PredictionResponse:
    """Read the files as `sdp predict` reads a directory. One invalid file fails the request."""
    model = service.model
    with service.lock_model(), store_uploads(files) as uploads:
        parts = uploads.read_parts(service.options)
        table = model.predict(parts, by_specimen, each_impact, claimed or None)
    notes = [*model.notes, *parts[0].notes]
    if skipped := list(parts[0].skipped):
        notes.append(f"Skipped {len(skipped)} files: {format_names(skipped)}")
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return PredictionResponse(predictions=rows, notes=list(map(format_flags, notes)))
