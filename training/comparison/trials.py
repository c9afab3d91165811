"""One method on one split."""

from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from baselines.ensemble import is_complete, is_tuned
from sdp.exceptions import InputError
from sdp.grouping import average_by_group, encode_groups, get_first_indices
from sdp.model_selection import make_holdout_mask
from sdp.pipeline import Chain
from sdp.records import register_record
from sdp.signals import SignalSet
from training.cache import FitCache
from training.data.splits import Split
from training.model import Model
from training.postprocessing.scores import decode_scores
from training.recipes.recipe import wrap_method_errors

# The training score only shows overfitting, so a sample of the training scans is enough.
_MAX_SCORED_TRAINING_SCANS = 100


class Job(NamedTuple):
    """Everything that a worker needs to run one trial."""

    method: str
    chain: Chain
    signals: SignalSet
    split: Split
    cache: FitCache | None

    @property
    def key(self) -> tuple[str, int]:
        """The method and the fold."""
        return self.method, self.split.name


@register_record
@dataclass(frozen=True, eq=False)
class JobResult:
    """What a worker returns.

    Attributes:
        model: The fitted model, without a calibrator.
        scores: Each scan's raw scores, with NaN for the training scans that were not scored.
        fit_seconds: The time of the fit, or NaN for a checkpoint.
        predict_seconds: The time to score the scans.
    """

    model: Model
    scores: np.ndarray
    fit_seconds: float
    predict_seconds: float

    @property
    def is_complete(self) -> bool:
        """Whether every member of any blend was fitted, so that the result may be cached."""
        return is_complete(self.model.chain)


@dataclass(frozen=True, eq=False)
class Trial(JobResult):
    """A job's result, with the ``signals`` and the ``split`` that it refers to."""

    signals: SignalSet
    split: Split

    @classmethod
    def from_result(cls, result: JobResult, signals: SignalSet, split: Split) -> Self:
        """Return the trial of a ``result`` on ``signals`` and ``split``."""
        times = result.fit_seconds, result.predict_seconds
        return cls(result.model, result.scores, *times, signals, split)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each scored scan's prediction, ``y_true``, ``group`` and ``part``, such as ``test``."""
        signals, split, chain = self.signals, self.split, self.model.chain
        rows = np.flatnonzero(~np.isnan(self.scores[:, 0]))
        scores = self.scores[rows]
        if signals.has_impacts:
            recording_ids = encode_groups(signals.samples[rows])
            rows = rows[get_first_indices(recording_ids)]
            scores = average_by_group(scores, recording_ids)
        has_confidence = is_tuned(chain) and hasattr(chain, "predict_proba")
        parts = np.select([split.test, split.validation], ["test", "validation"], "train")
        columns = {
            "sample": signals.samples[rows],
            "prediction": decode_scores(scores, self.model.classes_),
            "confidence": softmax(scores, axis=1).max(axis=1) if has_confidence else np.nan,
            "y_true": signals.y[rows],
            "group": signals.groups[rows],
            "part": parts[rows],
        }
        return pd.DataFrame(columns, index=rows)


def run_job(job: Job) -> tuple[tuple[str, int], JobResult | str]:
    """Return the job's key, with its result or the message of its error."""
    try:
        return job.key, _fit_and_score(job)
    except OSError:
        raise
    except InputError as error:
        return job.key, str(error)
    except Exception as error:  # A step of any library may fail, and the other methods go on.
        return job.key, repr(error)


def _fit_and_score(job: Job) -> JobResult:
    start_time = perf_counter()
    signals, split = job.signals, job.split
    untested = signals.take(~split.test)
    with wrap_method_errors(job.method):
        chain = clone(job.chain).fit(
            untested.values,
            untested.y,
            validation=split.validation[~split.test],
            cache=job.cache,
            **job.chain.get_fit_params(untested),
        )
    model = Model.from_chain(job.method, chain, untested)
    return score_model(model, signals, split, perf_counter() - start_time)


def score_model(model: Model, signals: SignalSet, split: Split, fit_seconds: float) -> JobResult:
    """Score a fitted ``model`` on the test and validation scans, and on some training scans."""
    start_time = perf_counter()
    is_scored = _select_scored_scans(signals, split)
    subset_scores = model.score_scans(signals.take(is_scored)).scores
    if not np.isfinite(subset_scores).all():
        raise InputError("Its predictions are not finite.")
    scores = np.full((len(signals), subset_scores.shape[1]), np.nan)
    scores[is_scored] = subset_scores
    return JobResult(model, scores, fit_seconds, perf_counter() - start_time)


def _select_scored_scans(signals: SignalSet, split: Split) -> np.ndarray:
    """Return a mask of the test and validation scans, and of a sample of training specimens."""
    is_training = ~split.test & ~split.validation
    fraction = _MAX_SCORED_TRAINING_SCANS / is_training.sum()
    is_scored = np.ones(len(signals), dtype=bool)
    if fraction < 1:
        y, groups = signals.y[is_training], signals.groups[is_training]
        is_scored[is_training] = ~make_holdout_mask(y, groups, signals.task, 1 - fraction, seed=0)
    return is_scored
