"""A specimen's row of predictions in words, for a reader who is not a chemometrician."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from sdp.task import Task
from training.postprocessing.predictions import CANDIDATE_SEPARATOR
from training.postprocessing.verdicts import Reason, Verdict
from training.reports.evidence_calibration import CalibrationView, NoveltyCheck
from training.reports.verdict_labels import format_verdict

type Result = Mapping[str, Any]

_CLAIM_SENTENCES = {
    "agrees": "the scan agrees with the claim.",
    "possible": "the claim is possible, but the scan does not confirm it.",
    "unconfirmed": "the claim is not confirmed, nor is it ruled out.",
    "disagrees": "the scan does not agree with the claim.",
    "no references": "the model has no references of it, so the claim cannot be checked.",
}


class Status(StrEnum):
    """The kind of a finding, which selects its colour and its symbol."""

    AGREEMENT = "agreement"
    CONTRADICTION = "contradiction"
    RESULT = "result"
    INCONCLUSIVE = "inconclusive"
    UNKNOWN = "unknown"
    INVALID = "invalid"


class Finding(NamedTuple):
    """The outcome for one specimen.

    Attributes:
        status: Its kind.
        label: The verdict or the outcome of the claim, in a few words.
        headline: The result in one line.
        details: Sentences that qualify the result.
    """

    status: Status
    label: str
    headline: str
    details: list[str]


def describe_result(
    result: Result, checks: list[NoveltyCheck], calibration: CalibrationView
) -> Finding:
    """Return the finding of a row of the detailed predictions, without its missing values."""
    task = calibration.references.task
    if result["verdict"] == Verdict.INVALID:
        headline = f"Invalid measurement: {result['reason']}"
        suffix = ", and the claim cannot be checked" if result.get("claimed") else ""
        details = [f"It gives no result{suffix}. Measure the specimen again."]
    elif result["verdict"] == Verdict.UNKNOWN:
        reason, details = _describe_unknown(result, checks, calibration)
        # The label may be the outcome of a claim, so the headline states the verdict too.
        headline = f"Unknown: {reason}" if task == Task.CLASSIFICATION else reason.capitalize()
    elif task == Task.REGRESSION:
        headline, details = _describe_target(result, calibration.level)
    else:
        headline, details = _describe_class(result)
    if "claim" in result:
        details.insert(0, f"Claimed to be {result['claimed']}: {_CLAIM_SENTENCES[result['claim']]}")
    if result["left_out"]:
        details.append(f"Invalid scans were left out: {result['left_out']}.")
    return Finding(*_select_status(result, task), headline, details)


def format_number(value: float, resolution: float | None = None) -> str:
    """Return ``value`` in fixed notation, to the second significant digit of ``resolution``.

    The default resolution gives four significant digits.
    """
    if resolution is None:
        resolution = abs(value) / 100
    decimals = max(0, 1 - math.floor(math.log10(resolution or 1)))
    return f"{value:.{decimals}f}"


def format_check(check: NoveltyCheck) -> tuple[str, str]:
    """Return the score and the threshold, with enough digits to show which is higher."""
    resolution = min(abs(check.score - check.threshold) * 10, abs(check.threshold) or 1, 0.1)
    return format_number(check.score, resolution), format_number(check.threshold, resolution)


def _select_status(result: Result, task: Task) -> tuple[Status, str]:
    verdict, claim = result["verdict"], result.get("claim")
    label = format_verdict(verdict, task).capitalize()
    if claim == "agrees":
        return Status.AGREEMENT, "Agrees with the claim"
    if claim == "disagrees":
        return Status.CONTRADICTION, "Claim contradicted"
    if verdict == Verdict.IDENTIFIED:
        return (Status.INCONCLUSIVE, "Claim not confirmed") if claim else (Status.RESULT, label)
    return Status.INCONCLUSIVE if verdict == Verdict.AMBIGUOUS else Status(verdict), label


def _describe_unknown(
    result: Result, checks: list[NoveltyCheck], calibration: CalibrationView
) -> tuple[str, list[str]]:
    details = [
        "{} {} exceeds the threshold of {}.".format(check.name, *format_check(check))
        for check in checks
        if check.is_exceeded
    ]
    if result["unknown_reason"] == Reason.SCALE_MISMATCH:
        details.append("The prediction is unreliable. Check the units and the instrument.")
        return "its gain or baseline differs from that of the references", details
    if result["unknown_reason"] == Reason.OUT_OF_RANGE and calibration.target_range:
        value, low, high = map(format_number, (result["prediction"], *calibration.target_range))
        details.append(f"The prediction of {value} is unreliable: they span {low} to {high}.")
        return "outside the range of the training targets", details
    if calibration.references.task == Task.REGRESSION:
        details.append("A predicted value would be unreliable.")
    else:
        details.append(f"The nearest class is {result['prediction']}, which is no identification.")
    return "outside the distribution of the references", details


def _describe_target(result: Result, level: float) -> tuple[str, list[str]]:
    if "low" not in result:
        headline = f"Predicted value {format_number(result['prediction'])}"
        return headline, ["Too few specimens were held out for a prediction interval."]
    width = result["high"] - result["low"]
    resolution = width if math.isfinite(width) else None
    value, low, high = (
        format_number(result[name], resolution) for name in ("prediction", "low", "high")
    )
    interval = f"The {100 * level:g}% prediction interval is from {low} to {high}."
    return f"Predicted value {value}", [interval]


def _describe_class(result: Result) -> tuple[str, list[str]]:
    name, confidence = result["prediction"], result.get("confidence")
    suffix = "" if confidence is None else f", with a confidence of {confidence:.1%}"
    if result["verdict"] == Verdict.IDENTIFIED:
        return f"Identified as {name}{suffix}", []
    details = [f"The most probable class is {name}{suffix}."]
    if "genus" in result:
        details.append(f"All candidates are of the genus {result['genus']}.")
    return f"Ambiguous between {result['candidates'].replace(CANDIDATE_SEPARATOR, ', ')}", details
