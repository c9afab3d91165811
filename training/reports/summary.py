"""The summary of a comparison, for the terminal and the HTML report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from sdp.screening import describe_excluded_scans
from sdp.specimens.resolve import describe_specimens
from sdp.task import Task
from sdp.utils.text import format_names
from training.comparison.metrics import (
    PRIMARY_METRICS,
    compute_pairwise_tests,
    compute_results,
    rank_results,
)
from training.comparison.results import Comparison
from training.postprocessing.label_issues import find_label_issues
from training.reports.flags import format_flags
from training.reports.sweeps import describe_sweep

_COLUMN_TITLES = {
    "accuracy": "Test accuracy",
    "balanced_accuracy": "Balanced",
    "specimen_accuracy": "Specimens",
    "rmse": "RMSEP",
    "specimen_rmse": "Specimens",
    "r2": "R²",
    "mae": "MAE",
    "mape": "MAPE %",
    "bias": "Bias",
    "rpd": "RPD",
    "train_accuracy": "Train",
    "validation_accuracy": "Validation",
    "accuracy_by_scan": "By scan",
    "train_rmse": "Train",
    "validation_rmse": "Validation",
    "rmse_by_scan": "By scan",
    "fit_seconds": "Fit s",
    "predict_ms_per_scan": "ms/scan",
}
_PAGE_COLUMN_TITLES = {
    "precision": "Precision",
    "specificity": "Specificity",
    "f1": "F1",
    "kappa": "Kappa",
    "sep": "SEP",
}
# The decimals of the metrics that are shown as percentages.
_PERCENT_DECIMALS = {
    "accuracy": 1,
    "balanced_accuracy": 1,
    "specimen_accuracy": 1,
    "train_accuracy": 1,
    "validation_accuracy": 1,
    "accuracy_by_scan": 1,
    "recall": 0,
    "precision": 1,
    "specificity": 1,
    "f1": 1,
}


class Summary:
    """The metrics of a comparison, with its significance tests and caveats.

    Attributes:
        comparison: The comparison that is summarised.
        results: The table of ``results.csv``, with a row for each method that succeeded.
        pairs: The table of ``pairs.csv``, with a significance test for each pair of methods.
        metric: The column of ``results`` that ranks the methods: ``accuracy`` or ``rmse``.
    """

    def __init__(self, comparison: Comparison) -> None:
        """Compute the metrics and the significance tests of ``comparison``."""
        self.comparison = comparison
        self.results = compute_results(comparison)
        self.pairs = compute_pairwise_tests(comparison)
        self.metric = PRIMARY_METRICS[comparison.signals.task]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The results as text, best first, with 95% confidence intervals in parentheses."""
        return self.tabulate_metrics(_COLUMN_TITLES)

    @property
    def metric_title(self) -> str:
        """The name of ``metric`` in a report. The RMSE of several test folds is the RMSECV."""
        has_folds = len(next(iter(self.comparison.trials.values()))) > 1
        return "RMSECV" if self.metric == "rmse" and has_folds else _COLUMN_TITLES[self.metric]

    @property
    def best_method(self) -> str:
        """The name of the method with the best test ``metric``."""
        return self.table["Method"][0]

    @cached_property
    def label_issues(self) -> pd.DataFrame:
        """The table of ``suspects.csv``: the label issues in the best method's test scores."""
        signals = self.comparison.signals
        issues = find_label_issues(signals, self.comparison.get_test_scores(self.best_method))
        score_name = "deviations" if signals.task == Task.REGRESSION else "confidence"
        columns = ["specimen", "given", "looks like", score_name]
        return pd.DataFrame([astuple(issue) for issue in issues], columns=columns)

    @property
    def description(self) -> str:
        """One line on the data and the split."""
        signals = self.comparison.signals
        data = f"{len(signals)} {'impacts' if signals.has_impacts else 'scans'}"
        if signals.specimens is not None:
            data += f" of {signals.groups.max() + 1} specimens"
        distinct_count = len(np.unique(signals.y))
        if signals.task == Task.REGRESSION:
            data += f", regression on {distinct_count} distinct targets"
        else:
            data += f" in {distinct_count} classes"
        channel_unit = "samples a waveform" if signals.is_waveform else "channels"
        test_unit = "recordings" if signals.has_impacts else "scans"
        return (
            f"{data}, {len(signals.axis)} {channel_unit}; {self._describe_split()}, "
            f"seed {self.comparison.seed}; {self.results['test_scans'][0]} {test_unit} tested."
        )

    @cached_property
    def findings(self) -> list[str]:
        """Sentences on significant differences, failures, label issues and possible leakage."""
        findings = []
        if np.any(self.comparison.signals.metadata.get("simulated", 0)):
            findings.append("The data are simulated: these scores do not apply to real material.")
        findings += self._describe_significance()
        findings += [f"{name} failed: {error}" for name, error in self.comparison.failures.items()]
        findings += self.comparison.notes
        for method, sweep in self.comparison.sweeps.items():
            findings += describe_sweep(method, sweep)
        findings += self._describe_data()
        findings += self._collect_training_notes()
        if f"{self.metric}_by_scan" in self.results:
            findings.append(self._describe_leakage())
        if "mape" in self.results and self.results["mape"].isna().all():
            findings.append("MAPE is left out: it is undefined, because a target is zero.")
        return findings

    def tabulate_metrics(self, names: Iterable[str]) -> pd.DataFrame:
        """Return those columns ``names`` of ``results`` that have values, as text, best first."""
        ranked = rank_results(self.results, self.metric).dropna(axis="columns", how="all")
        rows = ranked.to_dict("records")
        titles = _COLUMN_TITLES | _PAGE_COLUMN_TITLES | {self.metric: self.metric_title}
        columns = {
            titles[name]: [format_metric(row, name) for row in rows]
            for name in names
            if name in ranked
        }
        return pd.DataFrame({"Method": ranked["method"].tolist(), **columns})

    def print(self) -> None:
        """Print the description, the table and the findings."""
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for title in self.table:
            table.add_column(title, justify="left" if title == "Method" else "right")
        for row in self.table.itertuples(index=False):
            table.add_row(*row)
        console = Console(markup=False, emoji=False, highlight=False)
        # A truncated value would mislead, so a narrow terminal wraps the lines instead.
        console.width = max(console.width, Console(width=500).measure(table).maximum)
        findings = map(format_flags, self.findings)
        console.print(self.description, table, *findings, sep="\n", soft_wrap=True)

    def _describe_split(self) -> str:
        fold_count = len(self.comparison.trials[self.best_method])
        if self.comparison.scheme == "checkpoint":
            return f"the split of {self.comparison.checkpoint_names[0]}"
        if self.comparison.scheme == "holdout":
            return "one 10:3:3 split"
        if self.comparison.scheme == "kfold":
            return f"{fold_count}-fold cross-validation"
        return "the file's own fold" if fold_count == 1 else f"the file's own {fold_count} folds"

    def _describe_significance(self) -> Iterator[str]:
        pairs = self.pairs[self.pairs["better"] == self.best_method]
        is_significant = pairs["told_apart"]
        if is_significant.any():
            names = ", ".join(pairs["worse"][is_significant])
            yield f"{self.best_method} is significantly better than {names}."
        if not is_significant.all():
            names = ", ".join(pairs["worse"][~is_significant])
            yield f"{self.best_method} shows no significant difference from {names}."

    def _describe_data(self) -> Iterator[str]:
        signals = self.comparison.signals
        names = self.label_issues["specimen"].tolist()
        if names:
            yield f"Probably mislabelled: {format_names(names)}. Check these specimens."
        duplicate_count = len(signals) - len(set(signals.duplicate_ids))
        if duplicate_count:
            yield f"{duplicate_count} scans are duplicates. Each shares the fold of its original."
        yield describe_specimens(signals)
        if signals.excluded:
            yield describe_excluded_scans(signals.excluded)

    def _collect_training_notes(self) -> Iterator[str]:
        """Yield each distinct note, with the names of its methods unless all methods have it."""
        methods_by_note: dict[str, list[str]] = {}
        for method, trials in self.comparison.trials.items():
            for note in dict.fromkeys(note for trial in trials for note in trial.model.notes):
                methods_by_note.setdefault(note, []).append(method)
        for note, methods in methods_by_note.items():
            is_shared = len(methods) == len(self.comparison.trials)
            yield note if is_shared else f"{', '.join(methods)}: {note}"

    def _describe_leakage(self) -> str:
        results = self.results.set_index("method")
        differences = results[f"{self.metric}_by_scan"] - results[self.metric]
        if self.comparison.signals.task == Task.REGRESSION:
            quantity = "the RMSE"
            changes = [f"{name} {value:+.3g}" for name, value in differences.items()]
        else:
            quantity = "the accuracy, in percentage points,"
            changes = [f"{name} {100 * value:+.1f}" for name, value in differences.items()]
        return (
            "'By scan' puts scans of one specimen in both the training and the test set. "
            f"That leakage changes {quantity} by: {', '.join(changes)}. "
            "Those scores are biased; do not report them."
        )


def format_metric(row: Mapping[str, Any], name: str) -> str:
    """Return the rounded metric ``name`` of ``row``, with its interval if ``row`` has one."""
    if np.isnan(row[name]):
        return "-"
    text = _format_value(row[name], name)
    if name in _PERCENT_DECIMALS:
        text += "%"
    if f"{name}_low" in row:
        low = _format_value(row[f"{name}_low"], name)
        high = _format_value(row[f"{name}_high"], name)
        text += f" ({low}-{high})"
    return text


def _format_value(value: float, name: str) -> str:
    if name in _PERCENT_DECIMALS:
        return f"{100 * value:.{_PERCENT_DECIMALS[name]}f}"
    if name in ("kappa", "r2"):
        return f"{value:.3f}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")
