"""The requests of the Explore patterns tab."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, UploadFile
from pydantic import BaseModel, Field, FiniteFloat

from sdp.exceptions import InputError
from training.reports.flags import format_flags
from training.serving.intake import read_usable_files
from training.serving.service import Service
from training.serving.uploads import store_uploads

MAX_GAIN = 60
# The response holds every value of each scan.
_MAX_LISTED_SCANS = 200

router = APIRouter(prefix="/page", include_in_schema=False)


class Scan(BaseModel):
    """An uploaded scan on the model's axis. The browser keeps it, and the server does not."""

    name: str
    values: list[float]


class ScansResponse(BaseModel):
    """The first scans of the usable files, and why any others were not used."""

    scans: list[Scan]
    messages: list[str]


class PatternRequest(BaseModel):
    """A scan, as a reference's index or as values, and the parameters of its pattern."""

    scan: int | list[FiniteFloat]
    lag: Annotated[int, Field(ge=0)]
    gain: Annotated[float, Field(ge=0, le=MAX_GAIN)]
    channel_count: Annotated[int, Field(ge=2)]


class PatternResponse(BaseModel):
    """The data URL of the scan's pattern, and the caption and the URL of each group's."""

    pattern: str
    groups: list[tuple[str, str]]


@router.post("/scans")
def read_scans(service: Service, files: list[UploadFile]) -> ScansResponse:
    """Return the scans of ``files``, as the model receives them."""
    with service.lock_model(), store_uploads(files) as uploads:
        signals, messages = read_usable_files(uploads, service.model, service.options)
        if signals is None:
            return ScansResponse(scans=[], messages=list(map(format_flags, messages.values())))
        listed = service.model.prepare_signals(signals[:_MAX_LISTED_SCANS])
    notes = [messages[name] for name in messages if name not in signals.skipped]
    if len(signals) > len(listed):
        notes.append(f"Only the first {len(listed)} of {len(signals)} scans are listed.")
    rows = zip(listed.samples.tolist(), listed.values.tolist(), strict=True)
    scans = [Scan(name=name, values=values) for name, values in rows]
    return ScansResponse(scans=scans, messages=list(map(format_flags, notes)))


@router.post("/patterns")
def draw_patterns(service: Service, request: PatternRequest) -> PatternResponse:
    """Return the pattern of a scan beside those of the references."""
    references = service.calibration.references
    if isinstance(request.scan, list):
        values = np.array(request.scan)
    elif 0 <= request.scan < len(references):
        values = references.values[request.scan]
    else:
        raise InputError(f"scan must be in [0, {len(references)}), got {request.scan}.")
    with service.lock_model():
        pattern, groups = service.explorer.draw_patterns(
            values, request.lag, request.gain, request.channel_count
        )
    return PatternResponse(pattern=pattern, groups=list(groups))
