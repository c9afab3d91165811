"""The metrics and the tables of a comparison."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics import multilabel_confusion_matrix

from sdp.task import Task
from training.comparison.results import Comparison
from training.comparison.statistics import (
    apply_holm_correction,
    compute_paired_p_value,
    compute_proportion_interval,
    compute_rmse_interval,
)
from training.postprocessing.scores import average_by_specimen, decode_scores

SIGNIFICANCE_LEVEL = 0.05
PRIMARY_METRICS = {Task.CLASSIFICATION: "accuracy", Task.REGRESSION: "rmse"}
CLASS_METRICS = ("precision", "recall", "specificity", "f1")


def compute_results(comparison: Comparison) -> pd.DataFrame:
    """Return a row for each method: ``method``, the test ``accuracy`` or ``rmse``, and the rest."""
    return pd.DataFrame([_evaluate_method(comparison, method) for method in comparison.trials])


def rank_results(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return ``results`` sorted by one of ``PRIMARY_METRICS``, best first."""
    return results.sort_values(metric, ascending=metric == "rmse", kind="stable")


def predict_specimens(comparison: Comparison, method: str) -> pd.DataFrame:
    """Return ``y_true`` and ``prediction`` for each test specimen, from its scans' mean scores."""
    signals = comparison.signals
    indices, scores = average_by_specimen(signals, comparison.get_test_scores(method))
    predictions = decode_scores(scores, comparison.trials[method][0].model.classes_)
    return pd.DataFrame({"y_true": signals.y[indices], "prediction": predictions})


def collect_predictions(comparison: Comparison) -> pd.DataFrame:
    """Return each method's prediction for each test scan."""
    signals = comparison.signals
    table = pd.concat(
        comparison.get_predictions(method).assign(method=method) for method in comparison.trials
    )
    table["group"] = signals.specimen_names[table.index]
    columns = ["method", "sample", "group", "fold", "y_true", "prediction", "confidence"]
    y_name = "target" if signals.task == Task.REGRESSION else "label"
    return table[columns].rename(columns={"y_true": y_name})


def compute_confusion_matrix(comparison: Comparison, method: str) -> pd.DataFrame:
    """Return counts of test scans, with true classes as rows and predicted classes as columns."""
    predictions = comparison.get_predictions(method)
    classes = comparison.signals.classes
    counts = predictions.value_counts(["y_true", "prediction"]).unstack(fill_value=0)
    return counts.reindex(index=classes, columns=classes, fill_value=0)


def compute_pairwise_tests(comparison: Comparison) -> pd.DataFrame:
    """Return a paired permutation test for each pair of methods.

    The columns are ``better``, ``worse``, the Holm-corrected ``p_value``, and ``told_apart``, which
    is whether the difference is significant.
    """
    task = comparison.signals.task
    predictions = {method: comparison.get_predictions(method) for method in comparison.trials}
    losses = {method: _compute_losses(table, task) for method, table in predictions.items()}
    ranked_methods = sorted(losses, key=lambda method: losses[method].mean())
    pairs = list(combinations(ranked_methods, 2))
    p_values = []
    for better, worse in pairs:
        groups = predictions[better]["group"].to_numpy()
        p_values.append(compute_paired_p_value(losses[better] - losses[worse], groups))
    table = pd.DataFrame(pairs, columns=["better", "worse"])
    table["p_value"] = apply_holm_correction(np.array(p_values))
    table["told_apart"] = table["p_value"] < SIGNIFICANCE_LEVEL
    return table


def compute_class_metrics(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each true class: ``label``, ``CLASS_METRICS``, and ``test_scans``.

    ``recall_low`` and ``recall_high`` bound the recall's 95% interval. A class that is never
    predicted has precision 0, and the only class of a test set has no specificity.

    Args:
        predictions: A row for each scan, with ``y_true``, ``prediction`` and ``group``.
    """
    y_true, y_predicted = (predictions[name].to_numpy(str) for name in ("y_true", "prediction"))
    labels = np.unique(y_true)
    counts = multilabel_confusion_matrix(y_true, y_predicted, labels=labels).reshape(-1, 4)
    true_negatives, false_positives, false_negatives, true_positives = map(pd.Series, counts.T)
    is_correct, groups = y_true == y_predicted, predictions["group"].to_numpy()
    intervals = [
        compute_proportion_interval(is_correct[is_member], groups[is_member])
        for is_member in (y_true == label for label in labels)
    ]
    table = pd.DataFrame(intervals, columns=["recall", "recall_low", "recall_high"])
    table.insert(0, "label", labels)
    table.insert(1, "precision", (true_positives / (true_positives + false_positives)).fillna(0))
    return table.assign(
        specificity=true_negatives / (true_negatives + false_positives),
        f1=2 * true_positives / (2 * true_positives + false_positives + false_negatives),
        test_scans=true_positives + false_negatives,
    )


def compute_classification_metrics(predictions: pd.DataFrame) -> dict[str, float]:
    """Return the accuracies with their intervals, the macro ``CLASS_METRICS``, and ``kappa``.

    The macro averages are over the true classes. ``predictions`` is as for
    ``compute_class_metrics``.
    """
    is_correct = _is_correct(predictions)
    groups = predictions["group"].to_numpy()
    class_sizes = predictions.groupby("y_true")["y_true"].transform("size").to_numpy()
    accuracy = compute_proportion_interval(is_correct, groups)
    balanced = compute_proportion_interval(is_correct, groups, 1 / class_sizes)
    class_metrics = compute_class_metrics(predictions)
    return {
        **name_interval("accuracy", accuracy),
        **name_interval("balanced_accuracy", balanced),
        **{name: class_metrics[name].mean() for name in CLASS_METRICS},
        "kappa": _compute_kappa(predictions),
    }


def compute_regression_metrics(predictions: pd.DataFrame) -> dict[str, float]:
    """Return ``rmse`` (the RMSEP) with its interval, and the other regression metrics.

    ``bias`` is the mean of prediction minus target, ``sep`` the standard deviation of that error,
    and ``rpd`` the standard deviation of the targets over ``rmse``. ``predictions`` is as for
    ``compute_class_metrics``.
    """
    y_true = predictions["y_true"].to_numpy()
    errors = predictions["prediction"].to_numpy() - y_true
    metrics = name_interval("rmse", compute_rmse_interval(errors, predictions["group"].to_numpy()))
    has_variance = np.ptp(y_true) > 0
    return metrics | {
        "r2": 1 - np.mean(errors**2) / y_true.var() if has_variance else np.nan,
        "mae": np.abs(errors).mean(),
        # MAPE is undefined if a target is zero.
        "mape": 100 * np.abs(errors / y_true).mean() if y_true.all() else np.nan,
        "bias": errors.mean(),
        "sep": errors.std(ddof=1) if len(errors) > 1 else np.nan,
        "rpd": y_true.std(ddof=1) / metrics["rmse"] if has_variance and metrics["rmse"] else np.nan,
    }


def _evaluate_method(comparison: Comparison, method: str) -> dict[str, str | float]:
    task = comparison.signals.task
    metric = PRIMARY_METRICS[task]
    predictions = comparison.get_predictions(method)
    if task == Task.REGRESSION:
        metrics = compute_regression_metrics(predictions)
    else:
        metrics = compute_classification_metrics(predictions)

    other_predictions = {
        f"train_{metric}": comparison.get_predictions(method, "train"),
        f"validation_{metric}": comparison.get_predictions(method, "validation"),
    }
    if comparison.signals.specimens is not None:
        other_predictions[f"specimen_{metric}"] = predict_specimens(comparison, method)
    if comparison.by_scan and method in comparison.by_scan.trials:
        other_predictions[f"{metric}_by_scan"] = comparison.by_scan.get_predictions(method)
    for name, table in other_predictions.items():
        metrics[name] = _compute_primary_metric(table, task)

    trials = comparison.trials[method]
    scored_count = sum(np.isfinite(trial.scores[:, 0]).sum() for trial in trials)
    return {
        "method": method,
        **metrics,
        "fit_seconds": sum(trial.fit_seconds for trial in trials) / len(trials),
        "predict_ms_per_scan": 1000 * sum(trial.predict_seconds for trial in trials) / scored_count,
        "test_scans": len(predictions),
        "test_specimens": predictions["group"].nunique(),
    }


def _compute_kappa(predictions: pd.DataFrame) -> float:
    """Return Cohen's kappa, which is undefined if chance agreement is certain."""
    true_fractions = predictions["y_true"].value_counts(normalize=True)
    predicted_fractions = predictions["prediction"].value_counts(normalize=True)
    chance = (true_fractions * predicted_fractions).sum()
    return (_is_correct(predictions).mean() - chance) / (1 - chance) if chance < 1 else np.nan


def _compute_primary_metric(predictions: pd.DataFrame, task: Task) -> float:
    if predictions.empty:
        return np.nan
    loss = _compute_losses(predictions, task).mean()
    return np.sqrt(loss) if task == Task.REGRESSION else 1 - loss


def _compute_losses(predictions: pd.DataFrame, task: Task) -> np.ndarray:
    """Return each row's squared error or zero-one loss."""
    if task == Task.REGRESSION:
        return (predictions["prediction"] - predictions["y_true"]).to_numpy() ** 2
    return 1.0 - _is_correct(predictions)


def _is_correct(predictions: pd.DataFrame) -> np.ndarray:
    return (predictions["prediction"] == predictions["y_true"]).to_numpy()


def name_interval(name: str, interval: tuple[float, float, float]) -> dict[str, float]:
    """Return an estimate and its bounds as ``name``, ``name_low`` and ``name_high``."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
