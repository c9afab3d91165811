"""The accuracy of every method and its peers on every data set, and ablations.

    python benchmarks/accuracy.py DATA [--parts methods,resplits,ablation] [--methods auto,lda]
                                       [--categories classify,regress] [--resplits 3] [--jobs N]

DATA holds a directory for each category of data sets. Each fold's results are cached, so an
interrupted run resumes; empty the cache after changing a method. Classification is scored by the
error in percent. Regression is scored by the RMSEP, and summarised by the geometric mean of its
ratio to that of the peer SVM.

DATA/peers.csv is optional. It holds reference results from other code, in the columns set, method
and value. They are printed too, with the RMSEP ratio to each set's best reference.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from trials import SPECTRUM_ABLATIONS, WAVEFORM_ABLATIONS, load_set, run_fold

CLASSIFIERS = ["auto", "sdp-densenet", "lda", "focused", "kernel", "pls", "svm", "forest"]
REGRESSORS = [name for name in CLASSIFIERS if name != "lda"]
# The peers' searches would take hours on the largest sets of the wide categories.
METHOD_NAMES = {
    "classify": [*CLASSIFIERS, "peer lda", "peer pls", "peer svm"],
    "regress": [*REGRESSORS, "peer pls", "peer svm"],
    "waveforms": [*CLASSIFIERS, "MiniRocket"],
    "classify-wide": CLASSIFIERS,
    "regress-wide": REGRESSORS,
}
ABLATION_NAMES = {
    "classify": list(SPECTRUM_ABLATIONS),
    "regress": ["linear head, no image", "random weights"],
    "waveforms": list(WAVEFORM_ABLATIONS),
}
# It has no specimen ids, and every method is correct on all of it.
EXCLUDED_SET = "meranti-nir"
COLUMNS = ["set", "split_seed", "method", "loss", "count", "seconds"]


def list_methods(category, part, requested_methods):
    """Return the methods that ``part`` runs on the data sets of ``category``."""
    names = ABLATION_NAMES.get(category, []) if part == "ablation" else METHOD_NAMES[category]
    if requested_methods is None:
        return names
    return [name for name in names if name in requested_methods.split(",")]


def read_references(path):
    """Return the reference results by set and method, or None if there is no file at ``path``."""
    if not path.exists():
        return None
    return pd.read_csv(path).pivot(index="set", columns="method", values="value")


def compute_mean_ratios(table, denominators):
    """Return the geometric mean of each column of ``table``, divided by ``denominators``."""
    return np.exp(np.log(table.div(denominators, axis=0)).mean())


def format_summary(rows, category, references):
    """Return the table of each method's metric by set, averaged over splits, and its summary."""
    is_regression = category.startswith("regress")
    sums = rows.groupby(["set", "method", "split_seed"], sort=False)[["loss", "count"]].sum()
    mean_losses = sums["loss"] / sums["count"]
    metrics = np.sqrt(mean_losses) if is_regression else 100 * mean_losses
    table = metrics.groupby(["set", "method"], sort=False).mean().unstack(sort=False)
    if references is not None:
        references = references.reindex(table.index).dropna(axis=1, how="all")
        if not rows["split_seed"].any():
            table = table.join(references.add_prefix("reference "))

    summary = table.T
    if not is_regression:
        summary["mean"] = table.mean()
    else:
        if "peer svm" in table:
            summary["ratio to peer svm"] = compute_mean_ratios(table, table["peer svm"])
        if references is not None:
            summary["ratio to reference"] = compute_mean_ratios(table, references.min(axis=1))
    summary["seconds per fit"] = rows.groupby("method")["seconds"].mean()
    return summary.to_string(float_format="{:.4g}".format, na_rep="")


def run_part(options, category, part):
    """Return the table of ``COLUMNS`` for every fold of the data sets of ``category``."""
    jobs = [
        (path, split_seed, fold, method)
        for path in sorted((options.data / category).glob("*"))
        if not path.name.startswith(EXCLUDED_SET)
        for split_seed in (range(1, options.resplits + 1) if part == "resplits" else [0])
        for fold in range(load_set(path, 0).folds.max() + 1)
        for method in list_methods(category, part, options.methods)
    ]
    run_cached_fold = Memory(options.cache, verbose=0).cache(run_fold)
    results = Parallel(options.jobs)(delayed(run_cached_fold)(*job) for job in jobs)
    rows = [
        (path.name.split(".")[0], split_seed, method, *result)
        for (path, split_seed, _, method), result in zip(jobs, results, strict=True)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def main():
    """Run the selected parts, and print a table for each category of data sets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", default="methods,resplits,ablation")
    parser.add_argument("--categories", default=",".join(METHOD_NAMES))
    parser.add_argument("--methods", help="run only these")
    parser.add_argument("--resplits", type=int, default=3, help="number of random splits")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--cache", default=".benchmark_cache")
    options = parser.parse_args()
    references = read_references(options.data / "peers.csv")
    for part in options.parts.split(","):
        for category in options.categories.split(","):
            rows = run_part(options, category, part)
            if len(rows):
                table = format_summary(rows, category, references)
                print(f"\n{part}: {category}\n{table}", flush=True)


if __name__ == "__main__":
    main()
