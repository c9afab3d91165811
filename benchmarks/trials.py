"""One method on one fold of one data set, for accuracy.py."""

import warnings
from dataclasses import replace
from functools import cache
from time import perf_counter

import numpy as np
import pandas as pd
from peers import PEER_NAMES, build_peer

import sdp
from sdp.model_selection import assign_folds, make_holdout_mask
from sdp.task import Task
from sdp.utils.progress import disable_progress
from training import load_recipe

DENSENET_RECIPE = load_recipe("sdp-densenet")
LINEAR_HEAD = {"classifier": "baselines.ShrinkageLDA", "regressor": "baselines.FocusedRegressor"}
CLASSIC_STEPS = [{"class_path": "sdp.View", "init_args": {"name": "snv+d1"}}, "sdp.UnitScaler"]
CLASSIC_PATTERN = {"banded": False, "dot_size": 2}
ONE_VIEW = {"views": ["snv+d1"]}
# Each ablation has the fields of the recipe to replace, and the parameters to set.
SPECTRUM_ABLATIONS = {
    "linear head, no image": (LINEAR_HEAD, {"refits": 0}),
    "random weights": ({}, {"weights": "random"}),
    "no cross-fitting": ({}, {"cross_fit": False}),
    "no whitening": ({}, {"whiten": False}),
    "no discriminant part": ({}, {"residual": 1.0}),
    "one view": ({}, ONE_VIEW),
    "one view, global pooling": ({}, ONE_VIEW | {"grid": 1}),
    "one view, all four stages": ({}, ONE_VIEW | {"stages": 4}),
    "one view, classic pattern of it": ({}, ONE_VIEW | CLASSIC_PATTERN),
    "one view, classic pattern of the spectrum": ({"steps": CLASSIC_STEPS}, CLASSIC_PATTERN),
    "one view, fine-tuned": ({}, ONE_VIEW | {"epochs": 3}),
}
WAVEFORM_ABLATIONS = {
    "classic pattern of the waveform": ({"steps": ["sdp.UnitScaler"]}, CLASSIC_PATTERN),
    "banded pattern of its spectrum": ({}, {"views": ["spectrum"]}),
}
ABLATIONS = SPECTRUM_ABLATIONS | WAVEFORM_ABLATIONS


@cache
def load_set(path, split_seed):
    """Return a data set with its own folds or, for a nonzero seed, new ones of the same sizes."""
    signals = sdp.read(path)
    if not split_seed:
        return signals
    arguments = (signals.y, signals.groups, signals.task)
    if signals.folds.min() < 0:
        is_test = make_holdout_mask(*arguments, np.mean(signals.folds == 0), split_seed)
        return replace(signals, folds=np.where(is_test, 0, -1))
    return replace(signals, folds=assign_folds(*arguments, signals.folds.max() + 1, split_seed))


def build_estimator(method, signals):
    """Return the unfitted estimator of a peer, an ablation or a recipe."""
    if method in PEER_NAMES:
        return build_peer(method, signals.task)
    if method in ABLATIONS:
        recipe_fields, parameters = ABLATIONS[method]
        recipe = replace(DENSENET_RECIPE, **recipe_fields)
        return recipe.build_chain(signals, accelerator="cpu", **parameters)
    return load_recipe(method).build_chain(signals, accelerator="cpu")


def run_fold(path, split_seed, fold, method):
    """Return the summed loss, the test count, and the seconds of the fit."""
    warnings.simplefilter("ignore")
    signals = load_set(path, split_seed)
    train = signals[signals.folds != fold]
    test = signals[signals.folds == fold]
    estimator = build_estimator(method, signals)
    start_time = perf_counter()
    with disable_progress():
        estimator.fit(train.values, train.y, groups=train.groups)
    seconds = perf_counter() - start_time
    return *sum_losses(
        compute_outputs(estimator, test, train.classes), test, train.classes
    ), seconds


def compute_outputs(estimator, test, classes):
    """Return the predicted targets, the probabilities, or else the one-hot predicted classes."""
    if test.task == Task.REGRESSION:
        return estimator.predict(test.values)
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(test.values)
    return (estimator.predict(test.values)[:, None] == classes).astype(float)


def sum_losses(outputs, test, classes):
    """Return the summed squared error or the error count, and the count of scans or recordings."""
    if test.task == Task.REGRESSION:
        return np.sum((outputs - test.targets) ** 2), len(test)
    indices = test.recording_indices if test.has_impacts else np.arange(len(test))
    means = pd.DataFrame(outputs).groupby(indices).mean()
    predictions = classes[means.to_numpy().argmax(axis=1)]
    return np.sum(predictions != test.labels[means.index]), len(means)
