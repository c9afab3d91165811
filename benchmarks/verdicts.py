"""Novelty detection, coverage, occlusion and calibration transfer, on the data sets' own folds.

    python benchmarks/verdicts.py DATA [--method auto] [--cache DIR]
        [--parts novelty,coverage,few,materials,occlusion,transfer]

DATA holds the directories classify, classify-wide, regress and bark-asd-files.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from harness import get_set_name, load_set, run_jobs, run_parts, train_cached
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import sdp
import training
from sdp.screening import drop_invalid_scans
from sdp.task import Task
from training.postprocessing.occlusion import (
    compute_band_effects,
    compute_log_odds,
    occlude_bands,
    select_strongest_bands,
)
from training.postprocessing.predictions import CANDIDATE_SEPARATOR
from training.postprocessing.scores import compute_raw_scores, decode_scores

FOLDS = range(5)
SIMCA_VIEWS = {f"SIMCA on {view}": view for view in ("snv", "snv+d1", "snv+d2")}
NOVELTY_SCORES = ["nonconformity", "maximum probability", *SIMCA_VIEWS]
COVERAGE_COLUMNS = ["covered", "set size", "identified", "unknown", "correct", "confidence"]
# The first has no specimen ids and no errors, and the second takes minutes.
UNVERIFIED_SETS = ("meranti", "wheat")


def compute_pca_statistics(pca, X):
    """Return the Q residual and Hotelling's T2 of each row."""
    scores = pca.transform(X)
    residuals = ((X - pca.inverse_transform(scores)) ** 2).sum(axis=1)
    return np.c_[residuals, (scores**2 / pca.explained_variance_).sum(axis=1)]


def compute_simca_distances(train, test, view):
    """Return each test scan's distance to the nearest class's PCA model."""
    X = sdp.View(view).fit_transform(train.values)
    X_test = sdp.View(view).fit_transform(test.values)
    distances = []
    for rows in train.class_rows.values():
        pca = PCA(0.95, svd_solver="full").fit(X[rows])
        limits = np.quantile(compute_pca_statistics(pca, X[rows]), 0.95, axis=0)
        distances.append(np.linalg.norm(compute_pca_statistics(pca, X_test) / limits, axis=1))
    return np.min(distances, axis=0)


def score_held_out_species(signals, method, species, fold):
    """Train without ``species``, and predict ``fold``, so that every scan is tested once."""
    train = signals[(signals.labels != species) & (signals.folds != fold)]
    test = signals[signals.folds == fold]
    model = train_cached(train, method)
    table = model.predict(test).assign(label=test.labels, is_novel=test.labels == species)
    table["nonconformity"] = model.calibrator.compute_diagnostics(test.values).nonconformities
    table["maximum probability"] = 1 - table["confidence"]
    for name, view in SIMCA_VIEWS.items():
        table[name] = compute_simca_distances(train, test, view)
    return table


def measure_novelty(data_directory, method):
    """Print how well each score detects a species that was held out of training."""
    signals = load_set(data_directory, "bark-inner-asd")
    jobs = [(signals, method, species, fold) for species in signals.classes for fold in FOLDS]
    table = run_jobs(score_held_out_species, jobs)
    is_novel = table["is_novel"]
    is_identified = table["verdict"] == "identified"
    is_correct = table["prediction"] == table["label"]
    print(f"Out-of-distribution scans not identified: {1 - is_identified[is_novel].mean():.1%}")
    print((~is_identified[is_novel]).groupby(table["label"]).mean().round(2).to_dict())
    print(f"Known scans identified: {is_identified[~is_novel].mean():.1%}")
    print(f"Of those, correct: {is_correct[is_identified & ~is_novel].mean():.1%}")
    for name in NOVELTY_SCORES:
        scores = table[name]
        miss_rate = np.mean(scores[is_novel] <= scores[~is_novel].quantile(0.9))
        auroc = roc_auc_score(is_novel, scores)
        print(f"{name}: AUROC {auroc:.3f}, {miss_rate:.1%} accepted when 90% of known scans are")


def compute_coverage_mask(table, labels):
    """Return whether each row's candidates include its label."""
    return [
        label in candidates.split(CANDIDATE_SEPARATOR)
        for label, candidates in zip(labels, table["candidates"], strict=True)
    ]


def score_coverage(train, test, method):
    """Return the ``COVERAGE_COLUMNS`` of each scan and each specimen of ``test``."""
    model = train_cached(train, method)
    tables = []
    for unit in ("scans", "specimens"):
        table = model.predict(test, by_specimen=unit == "specimens")
        table = table[table["verdict"] != "invalid"].copy()
        y_true = (test.targets if test.labels is None else test.labels)[table.index]
        if model.task == Task.REGRESSION:
            table["covered"] = (table["low"] <= y_true) & (y_true <= table["high"])
        else:
            table["covered"] = compute_coverage_mask(table, y_true)
            table["correct"] = table["prediction"] == y_true
            candidates = table["candidates"].str.split(CANDIDATE_SEPARATOR, regex=False)
            table["set size"] = candidates.str.len()
        for verdict in ("identified", "unknown"):
            table[verdict] = table["verdict"] == verdict
        tables.append(table.assign(unit=unit, set=get_set_name(test)))
    return pd.concat(tables)


def print_coverage(table):
    """Print the means of the ``COVERAGE_COLUMNS`` and the wrong identifications, by set."""
    columns = table.columns.intersection(COVERAGE_COLUMNS)
    for keys in (["unit", "set"], ["unit"]):
        summary = table.groupby(keys)[columns].mean().dropna(axis=1)
        if "correct" in table:
            correct = table[table["identified"]].groupby(keys)["correct"]
            summary["identifications"] = correct.size()
            summary["wrong"] = 1 - correct.mean()
        print(summary.round(3).to_string(), flush=True)


def measure_coverage(data_directory, method):
    """Print the error rate of identifications, and the coverage of candidates and intervals."""
    for pattern in ("classify*/*", "regress/*"):
        paths = sorted(data_directory.glob(pattern))
        sets = [sdp.read(path) for path in paths if not path.name.startswith(UNVERIFIED_SETS)]
        jobs = [
            (signals[signals.folds != fold], signals[signals.folds == fold], method)
            for signals in map(drop_invalid_scans, sets)
            for fold in range(signals.folds.max() + 1)
        ]
        print_coverage(run_jobs(score_coverage, jobs))


def measure_few_references(data_directory, method):
    """Print the same with two reference trees of each species, and of all species but one."""
    jobs, novel_jobs = [], []
    for side in ("inner", "outer"):
        signals = load_set(data_directory, f"bark-{side}-asd")
        for seed, species in enumerate(signals.classes):
            rng = np.random.default_rng(seed)
            trees = [np.unique(signals.groups[rows]) for rows in signals.class_rows.values()]
            is_reference = np.isin(signals.groups, [rng.permutation(ids)[:2] for ids in trees])
            jobs.append((signals[is_reference], signals[~is_reference], method))
            is_novel = signals.labels == species
            novel_jobs.append((signals[is_reference & ~is_novel], signals[is_novel], method))
    print_coverage(run_jobs(score_coverage, jobs))
    table = run_jobs(score_coverage, novel_jobs)
    print("Species without references:")
    print(table.groupby(["unit", "set"])[["identified", "unknown"]].mean().round(3).to_string())


def train_on_first_split(data_directory, method):
    """Return a model of inner bark without fold 0, and the scans of that fold."""
    signals = load_set(data_directory, "bark-inner-asd")
    return train_cached(signals[signals.folds != 0], method), signals[signals.folds == 0]


def measure_materials(data_directory, method):
    """Print the verdicts that a model of inner bark gives to other materials and to noise."""
    model, test = train_on_first_split(data_directory, method)
    files = sdp.read(data_directory / "bark-asd-files", pattern="*_*_{label}_{group}_*")
    materials = {
        "PAR, an eleventh species": files[files.labels == "PAR"],
        "uniform noise": replace(test, values=np.random.default_rng(0).random(test.values.shape)),
        "outer bark": load_set(data_directory, "bark-outer-asd"),
        "aspen and poplar wood": load_set(data_directory, "wood-moisture-asd"),
    }
    for name, scans in materials.items():
        print(name, model.predict(scans)["verdict"].value_counts().to_dict())


def measure_occlusion(data_directory, method):
    """Print the effect of occluding each scan's five most important bands, and five random ones."""
    model, test = train_on_first_split(data_directory, method)
    rng = np.random.default_rng(0)
    baseline = model.calibrator.references.values.mean(axis=0)
    log_odds_losses, is_correct = [], []
    for index in range(len(test)):
        scan = test[index]
        bands, effects = compute_band_effects(model.chain, scan, baseline)
        selections = [
            [],
            select_strongest_bands(effects, 5),
            select_strongest_bands(rng.random(len(bands)), 5),
        ]
        values = [occlude_bands(scan.values[0], baseline, bands[rows]) for rows in selections]
        scores = compute_raw_scores(model.chain, replace(scan[[0, 0, 0]], values=values))
        log_odds = compute_log_odds(scores, scores[0].argmax())
        log_odds_losses.append(log_odds[0] - log_odds)
        is_correct.append(decode_scores(scores, model.classes_) == scan.labels)
    means = {
        "log odds lost": np.mean(log_odds_losses, axis=0),
        "accuracy": np.mean(is_correct, axis=0),
    }
    print(pd.DataFrame(means, ["no band", "top 5 bands", "random 5 bands"]).round(3).to_string())


def score_transfer(source, target, method, fold):
    """Train on the ``source`` instrument, and test on ``fold`` of the ``target`` instrument."""
    test = target[target.folds == fold]
    transfer_scans = target[target.folds != fold]
    is_test_specimen = np.isin(source.specimens, test.specimens)
    train = source[~is_test_specimen]
    model = train_cached(train, method)
    shared_specimens = np.intersect1d(train.specimens, transfer_scans.specimens)
    specimens = np.random.default_rng(fold).permutation(shared_specimens)
    cases = {
        "on the source instrument": (model, source[is_test_specimen]),
        "without transfer": (model, test),
    }
    for count in (10, 20, None):
        pairs = transfer_scans[np.isin(transfer_scans.specimens, specimens[:count])]
        cases[f"adapted on {count or 'all'} trees"] = (training.adapt(model, train, pairs), test)
    tables = []
    for name, (case_model, scans) in cases.items():
        table = case_model.predict(scans)
        is_error = table["prediction"] != scans.labels
        is_identified = table["verdict"] == "identified"
        columns = {
            "case": name,
            "error": is_error,
            "covered": compute_coverage_mask(table, scans.labels),
            "identified": is_identified,
            "falsely identified": is_identified & is_error,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def measure_transfer(data_directory, method):
    """Print the results of calibration transfer from the ASD to the NIRscan, in percent."""
    for side in ("inner", "outer"):
        source = load_set(data_directory, f"bark-{side}-asd", range=(902, 1701))
        target = load_set(data_directory, f"bark-{side}-nirscan")
        table = run_jobs(score_transfer, [(source, target, method, fold) for fold in FOLDS])
        rates = 100 * table.groupby("case", sort=False).mean()
        print(side, rates.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    parts = {
        "novelty": measure_novelty,
        "coverage": measure_coverage,
        "few": measure_few_references,
        "materials": measure_materials,
        "occlusion": measure_occlusion,
        "transfer": measure_transfer,
    }
    run_parts(parts, __doc__)
