"""The wording of verdicts on pages and in the terminal."""

from sdp.task import Task
from training.postprocessing.verdicts import Verdict

_REGRESSION_LABELS: dict[str, str] = {
    Verdict.IDENTIFIED: "within calibration",
    Verdict.AMBIGUOUS: "no interval",
    Verdict.UNKNOWN: "outside calibration",
}


def format_verdict(verdict: str, task: Task) -> str:
    """Return the label of a value of the column ``verdict``, in terms that suit ``task``.

    >>> format_verdict("unknown", Task.REGRESSION)
    'outside calibration'
    """
    if task == Task.REGRESSION:
        return _REGRESSION_LABELS.get(verdict, str(verdict))
    return str(verdict)
