"""The tables of a comparison's page, as text."""

from typing import NamedTuple

import pandas as pd

from training.comparison.metrics import compute_class_metrics
from training.comparison.results import Comparison
from training.reports.summary import Summary, format_metric

_TEST_METRICS = (
    "accuracy",
    "rmse",
    "specimen_accuracy",
    "specimen_rmse",
    "balanced_accuracy",
    "precision",
    "specificity",
    "f1",
    "kappa",
    "bias",
    "sep",
    "rpd",
    "r2",
    "mae",
    "mape",
)
_DIAGNOSTICS = (
    "train_accuracy",
    "validation_accuracy",
    "accuracy_by_scan",
    "train_rmse",
    "validation_rmse",
    "rmse_by_scan",
    "fit_seconds",
    "predict_ms_per_scan",
)
_CLASS_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F1",
}
_RECALL_COLUMNS = ["method", "label", "recall", "recall_low", "recall_high", "test_scans"]
_MIN_PRINTED_P_VALUE = 0.001


class PairCell(NamedTuple):
    """One pair of methods: the difference in the primary metric, and its test."""

    difference: str
    p_value: str
    is_significant: bool


def tabulate_ranking(summary: Summary) -> pd.DataFrame:
    """Return each method's test metrics, best first."""
    table = summary.tabulate_metrics(_TEST_METRICS)
    return table.rename(columns={"Balanced": "Recall (balanced accuracy)"})


def tabulate_diagnostics(summary: Summary) -> pd.DataFrame:
    """Return each method's times, and its scores on other than the test scans."""
    return summary.tabulate_metrics(_DIAGNOSTICS)


def build_pair_matrix(summary: Summary) -> dict[tuple[str, str], PairCell]:
    """Return the cell of each pair of methods, by the names of its row and its column."""
    scores = summary.results.set_index("method")[summary.metric]
    cells = {}
    for pair in summary.pairs.itertuples():
        p_value = f"p = {pair.p_value:.2g}"
        if pair.p_value < _MIN_PRINTED_P_VALUE:
            p_value = f"p < {_MIN_PRINTED_P_VALUE}"
        # Methods with equal scores may be ranked in either order.
        for row, column in (pair.better, pair.worse), (pair.worse, pair.better):
            difference = scores[row] - scores[column]
            text = f"{difference:+.3g}" if summary.metric == "rmse" else f"{100 * difference:+.1f}"
            cells[row, column] = PairCell(text, p_value, bool(pair.told_apart))
    return cells


def collect_class_metrics(comparison: Comparison) -> pd.DataFrame:
    """Return the table of ``recall.csv``, with a row for each method and class."""
    table = pd.concat(
        compute_class_metrics(comparison.get_predictions(method)).assign(method=method)
        for method in comparison.trials
    )
    return table[[*_RECALL_COLUMNS, "precision", "specificity", "f1"]]


def tabulate_recalls(class_metrics: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """Return the recalls with a row for each class, and a column for each of ``methods``."""
    texts = [format_metric(row, "recall") for row in class_metrics.to_dict("records")]
    table = class_metrics.assign(text=texts).pivot(index="label", columns="method", values="text")
    return table[methods].reset_index(names="Class", allow_duplicates=True)


def tabulate_class_metrics(class_metrics: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return one method's metrics, with a row for each class."""
    rows = class_metrics[class_metrics["method"] == method].to_dict("records")
    return pd.DataFrame(
        {
            "Class": row["label"],
            "Test scans": row["test_scans"],
            **{title: format_metric(row, name) for name, title in _CLASS_TITLES.items()},
        }
        for row in rows
    )
