"""Training one method on all scans."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from baselines.ensemble import WeightedEnsemble
from sdp.cache import fit_with_cache
from sdp.exceptions import InputError
from sdp.signals import SignalSet
from sdp.specimens.resolve import describe_specimens
from training.cache import open_cache
from training.data.array_datamodule import ArrayDataModule, as_data_module
from training.data.provenance import Provenance
from training.model import Model
from training.postprocessing.conformal import DEFAULT_LEVEL
from training.postprocessing.fitting import fit_calibrator, map_classes_to_genera
from training.postprocessing.scores import compute_out_of_fold_scores
from training.recipes.recipe import (
    DEFAULT_METHOD,
    Method,
    load_recipe,
    validate_parameter_names,
    wrap_method_errors,
)


def train(
    signals: SignalSet | ArrayDataModule,
    method: Method = DEFAULT_METHOD,
    seed: int = 0,
    level: float = DEFAULT_LEVEL,
    resume: str | Path | None = None,
    **parameters: Any,
) -> Model:
    """Train a method on all valid scans, and calibrate its verdicts out of fold.

    Args:
        signals: Scans with labels or targets, or a data module.
        method: A name, a recipe file, a ``Recipe`` or a scikit-learn estimator.
        seed: Seed of every step.
        level: The fraction of new specimens that candidate sets and intervals are to cover.
        resume: A directory that keeps finished work, so that an interrupted run can resume.
        **parameters: Values for every step that has a parameter of that name, such as ``epochs``.

    Returns:
        The model, which ``save_model`` can store.

    Raises:
        InputError: The data or a parameter is invalid.
    """
    if not 0.5 <= level < 1:
        raise InputError(f"`level` must be in [0.5, 1), got {level}.")
    recipe = load_recipe(method)
    data = as_data_module(signals)
    signals = data.unsplit_signals
    # This raises before the fit if a class has two genera.
    map_classes_to_genera(signals)
    chain = recipe.build_chain(signals, **{"random_state": seed} | parameters)
    validate_parameter_names(parameters, [chain])
    cache = open_cache(resume)
    with wrap_method_errors(recipe.name):
        fit_params = chain.get_fit_params(signals)
        chain = fit_with_cache(chain, signals.values, signals.y, cache, **fit_params)
        scores = compute_out_of_fold_scores(chain, signals, cache)

    model = Model.from_chain(recipe.name, chain, signals)
    specimen_source: str | None = describe_specimens(signals)
    if signals.specimens is None and not signals.independent:
        # Possible leakage is repeated with every prediction.
        model = replace(model, training_notes=(*model.training_notes, describe_specimens(signals)))
        specimen_source = None
    predictor = chain.steps_[-1]
    provenance = Provenance.from_signals(
        signals,
        recipe=recipe.describe(),
        seed=seed,
        parameters={name: str(value) for name, value in parameters.items()},
        blend_weights=predictor.get_method_weights()
        if isinstance(predictor, WeightedEnsemble)
        else {},
        specimen_source=specimen_source,
        excluded_scans=list(signals.excluded),
        excluded_names=list(data.exclude or []),
        distinct_y_count=len(np.unique(signals.y)),
    )
    calibrator = fit_calibrator(signals, scores, level, seed)
    return replace(model, calibrator=calibrator, provenance=provenance)
