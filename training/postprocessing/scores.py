"""Any method's raw scores: a column of log probabilities for each class, or one of predictions."""

import numpy as np
from sklearn.base import BaseEstimator, clone, is_outlier_detector, is_regressor
from sklearn.utils import get_tags

from baselines.metrics import compute_log_probabilities
from sdp.base import Step, get_out_of_fold_predictions, get_step_tags, iterate_estimators
from sdp.cache import Cache, fit_with_cache
from sdp.grouping import average_by_group, encode_groups, get_first_indices
from sdp.model_selection import make_inner_folds
from sdp.pipeline import Chain
from sdp.signals import SignalSet
from sdp.utils.progress import track_progress

# For a classifier without probabilities. Temperature scaling then maps this to its error rate.
_UNPREDICTED_CLASS_PROBABILITY = 1e-6
# Steps of other libraries may use y without declaring it, as SelectKBest does; these do not.
_UNSUPERVISED_MODULES = (
    "sklearn.decomposition",
    "sklearn.preprocessing",
    "chemotools.baseline",
    "chemotools.derivative",
    "chemotools.scale",
    "chemotools.scatter",
    "chemotools.smooth",
)


def compute_raw_scores(chain: Chain, signals: SignalSet) -> np.ndarray:
    """Return the fitted chain's scores for ``signals``."""
    if hasattr(chain, "predict_proba"):
        return compute_log_probabilities(chain.predict_proba(signals.values, **signals.metadata))
    predictions = chain.predict(signals.values, **signals.metadata).reshape(-1, 1)
    if is_regressor(chain):
        return predictions
    return np.log(np.maximum(predictions == chain.classes_, _UNPREDICTED_CLASS_PROBABILITY))


def compute_out_of_fold_scores(
    chain: Chain, signals: SignalSet, cache: Cache | None = None
) -> np.ndarray:
    """Return unbiased scores for the scans that ``chain`` was fitted on, or NaN for a scan.

    They come from the chain's validation rows, or else from its predictor's own cross-validation,
    or else from fitting the whole chain again in each inner fold. A network that is fine-tuned on
    all rows is fitted again in the first fold only.
    """
    predictor = chain.steps_[-1]
    scores = np.full((len(signals), 1 if is_regressor(chain) else len(chain.classes_)), np.nan)
    is_validation = chain.validation_mask_
    if is_validation.any():
        scores[is_validation] = compute_raw_scores(chain, signals.take(is_validation))
        return scores
    outputs = get_out_of_fold_predictions(predictor)
    if outputs is not None and not _has_leaking_step(chain):
        return outputs.reshape(-1, 1) if is_regressor(chain) else compute_log_probabilities(outputs)
    folds = make_inner_folds(signals.y, signals.groups, signals.task, chain.random_state)
    if not get_step_tags(predictor).uses_validation:
        folds = folds[:1]
    for train, validation in track_progress("Calibrating", folds):
        part = signals.take(train)
        parameters = chain.get_fit_params(part)
        fold_chain = fit_with_cache(clone(chain), part.values, part.y, cache, **parameters)
        scores[validation] = compute_raw_scores(fold_chain, signals.take(validation))
    return scores


def decode_scores(scores: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """Return each row's most probable class or, if ``classes`` is None, its predicted target."""
    return scores[:, 0] if classes is None else classes[scores.argmax(axis=1)]


def average_by_specimen(signals: SignalSet, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first index and the mean scores of each specimen that has any scores."""
    specimen_ids = encode_groups(signals.specimen_names, signals.y)
    means = average_by_group(scores, specimen_ids)
    is_scored = ~np.isnan(means[:, 0])
    return get_first_indices(specimen_ids)[is_scored], means[is_scored]


def _has_leaking_step(chain: Chain) -> bool:
    """Return whether ``chain``, or a member of its blend, has a step that leaks ``y``."""
    chains = [item for item in iterate_estimators(chain) if isinstance(item, Chain)]
    return any(_leaks_y(step) for item in chains for step in item.steps[:-1])


def _leaks_y(step: BaseEstimator) -> bool:
    """Return whether the step was fitted on ``y`` of the rows that the predictor holds out."""
    if get_step_tags(step).cross_fits:
        return False
    if is_outlier_detector(step) or get_tags(step).target_tags.required:
        return True
    return not (isinstance(step, Step) or type(step).__module__.startswith(_UNSUPERVISED_MODULES))
