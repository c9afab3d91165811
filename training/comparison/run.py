"""Training and testing each method on each split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sdp.exceptions import InputError
from sdp.signals import SignalSet
from training.cache import FitCache, open_cache
from training.comparison.checkpoint_split import describe_split, recover_split
from training.comparison.methods import load_methods
from training.comparison.results import Comparison
from training.comparison.scheduling import run_trials
from training.comparison.sweep import Grid, run_sweep, validate_grid
from training.comparison.trials import Job
from training.data.array_datamodule import ArrayDataModule, as_data_module
from training.data.splits import Scheme, Split
from training.recipes.recipe import (
    Method,
    Recipe,
    is_checkpoint_path,
    validate_parameter_names,
    wrap_method_errors,
)


def compare(
    signals: SignalSet | ArrayDataModule,
    methods: Sequence[Method] | None = None,
    split: Scheme | None = None,
    folds: int | None = None,
    seed: int | None = None,
    always_validate: bool = False,
    by_scan: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    resume: str | Path | None = None,
    sweep: Mapping[str, Grid] | None = None,
    **parameters: Any,
) -> Comparison:
    """Score methods on the same splits. Invalid input is rejected before any of them trains.

    Args:
        signals: Scans with labels or targets, or a data module. The defaults of ``split``,
            ``folds`` and ``seed`` are those of the data module.
        methods: Names, recipe files, Lightning configs, checkpoints, ``Recipe`` objects or
            scikit-learn estimators. The default is those of ``auto``, ``lda``, ``pls``, ``svm`` and
            ``forest`` that support the task. A ``.ckpt`` file is not retrained: every method gets
            the split of its run, and is tested on the specimens that the run did not see.
        split: ``column``, ``kfold``, ``holdout`` (10:3:3), or ``auto``.
        folds: Use ``kfold`` with this many folds.
        seed: Seed of the splits and of every step.
        always_validate: Withhold the validation rows from every method. Otherwise the methods that
            tune themselves by inner cross-validation are fitted on them too.
        by_scan: Run again with specimens ignored, to measure the leakage that this causes.
        jobs: Processes to use. The default is one for each core, unless the run is short.
        cluster: The address of a Dask scheduler, whose workers then run the fits.
        resume: A directory that keeps finished work, so that an interrupted run can resume.
        sweep: A grid of step parameters by method, such as ``{"sdp-paper": {"lag": [5, 10]}}``.
            In each split, the method is fitted with the values that score best on validation rows.
        **parameters: Values for every step that has a parameter of that name, such as ``epochs``.

    Returns:
        The trials, which ``write_report`` summarises.

    Raises:
        InputError: The data or a parameter is invalid, or every method failed.
    """
    data = _override_splits(as_data_module(signals), split, folds, seed)
    if by_scan and any(map(is_checkpoint_path, methods or ())):
        raise InputError(
            "`by_scan` needs a second split, on which a checkpoint cannot be retrained. Omit it, "
            "or give the run's config.yaml instead of the checkpoint."
        )
    device = parameters.get("accelerator", "auto")
    recipes, checkpoints = load_methods(methods, data.raw_signals.task, device)
    if checkpoints:
        is_split_requested = data.split != "auto"
        recovered = recover_split(data, list(checkpoints.values()), is_split_requested)
        signals, splits, notes = recovered.signals, [recovered.split], recovered.notes
    else:
        if by_scan:
            _validate_has_specimens(data.signals)
        signals, splits, notes = data.signals, data.splits, []

    cache = open_cache(resume)
    # A cluster's workers may not share this machine's disk.
    job_cache = None if cluster else cache
    step_parameters = {"random_state": data.seed} | parameters
    untrained = {recipe.name: recipe for recipe in recipes if recipe.name not in checkpoints}
    planned_jobs = [
        _plan_job(recipe, signals, fold, step_parameters, always_validate, job_cache)
        for fold in splits
        for recipe in untrained.values()
    ]
    validate_parameter_names(parameters, [job.chain for job in planned_jobs])
    grids = sweep or {}
    _validate_sweep(grids, planned_jobs, splits, parameters)

    trials = {name: [item.run_trial(signals, splits[0])] for name, item in checkpoints.items()}
    sweeps, failures = {}, {}
    for name, grid in grids.items():
        sweeps[name] = run_sweep(
            untrained[name],
            grid,
            signals,
            splits,
            step_parameters,
            cache=cache,
            process_count=jobs,
            cluster=cluster,
        )
        failure = sweeps[name].get_failure()
        if failure:
            failures[name] = failure
    final_jobs = []
    for job in planned_jobs:
        if job.method in failures:
            continue
        if job.method in sweeps:
            fold = next(fold for fold in splits if fold.name == job.split.name)
            selected = step_parameters | sweeps[job.method].get_best_parameters(fold.name)
            job = _plan_job(
                untrained[job.method], signals, fold, selected, always_validate, job_cache
            )
        final_jobs.append(job)
    fitted_trials, fit_failures = run_trials(final_jobs, cache, jobs, cluster)
    trials |= fitted_trials
    failures |= fit_failures
    if not trials:
        raise InputError("\n".join(failures.values()))

    recipes = [recipe for recipe in recipes if recipe.name in trials]
    sweeps = {name: result for name, result in sweeps.items() if name in trials}
    if checkpoints:
        merging_methods = [name for name in trials if not trials[name][0].split.validation.any()]
        notes = [describe_split(splits[0], list(checkpoints), merging_methods), *notes]
    scan_comparison = None
    if by_scan:
        scan_comparison = compare(
            _ignore_specimens(data),
            recipes,
            always_validate=always_validate,
            jobs=jobs,
            cluster=cluster,
            resume=resume,
            sweep={name: grids[name] for name in sweeps},
            **parameters,
        )
    return Comparison(
        signals,
        recipes,
        scheme="checkpoint" if checkpoints else data.scheme,
        seed=data.seed,
        trials={recipe.name: trials[recipe.name] for recipe in recipes},
        by_scan=scan_comparison,
        failures=failures,
        sweeps=sweeps,
        checkpoint_names=list(checkpoints),
        notes=notes,
    )


def _plan_job(
    recipe: Recipe,
    signals: SignalSet,
    split: Split,
    parameters: dict[str, Any],
    always_validate: bool,
    cache: FitCache | None,
) -> Job:
    """Return the job of a method on a split, and raise if its predictor would reject the data."""
    chain = recipe.build_chain(signals, **parameters)
    validation = split.validation & (always_validate or chain.needs_validation)
    with wrap_method_errors(recipe.name):
        chain.validate_training_data(signals.take(~split.test), validation[~split.test])
    return Job(recipe.name, chain, signals, replace(split, validation=validation), cache)


def _validate_has_specimens(signals: SignalSet) -> None:
    if signals.specimens is None:
        raise InputError(
            f"{signals.source} has no specimen ids, so it is split by scan already. "
            "Name their column with `columns.group`, or omit `by_scan`."
        )


def _validate_sweep(
    grids: Mapping[str, Grid], jobs: list[Job], splits: list[Split], parameters: dict[str, Any]
) -> None:
    chains = {job.method: job.chain for job in jobs}
    for name, grid in grids.items():
        if name not in chains:
            raise InputError(
                f"The sweep names '{name}', which is not a method that this comparison trains. "
                f"Choose from {list(chains)}."
            )
        validate_grid(name, grid, chains[name], parameters)
    for split in splits:
        if grids and not split.validation.any():
            raise InputError(
                f"A sweep needs validation rows, but fold {split.name} has too few specimens "
                "outside its test rows. Measure more specimens, or omit the sweep."
            )


def _override_splits(
    data: ArrayDataModule, split: Scheme | None, folds: int | None, seed: int | None
) -> ArrayDataModule:
    if folds and split in (None, "auto"):
        split = "kfold"
    arguments = {"split": split, "folds": folds, "seed": seed}
    overrides = {name: value for name, value in arguments.items() if value is not None}
    return data.with_splits(**overrides) if overrides else data


def _ignore_specimens(data: ArrayDataModule) -> ArrayDataModule:
    """Return a data module with as many splits, in which each scan or impact is independent."""
    signals = data.signals
    scans = replace(
        signals,
        samples=np.arange(len(signals)),
        specimens=None,
        folds=None,
        metadata={name: item for name, item in signals.metadata.items() if name != "impact_time"},
        independent=True,
    )
    return ArrayDataModule.from_signals(
        scans,
        split="holdout" if data.scheme == "holdout" else "kfold",
        folds=len(data.splits) if len(data.splits) > 1 else data.folds,
        seed=data.seed,
    )
