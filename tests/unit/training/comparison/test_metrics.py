import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from training.comparison.metrics import (
    compute_class_metrics,
    compute_classification_metrics,
    compute_regression_metrics,
)


def make_predictions(y_true, y_predicted):
    return pd.DataFrame({"y_true": y_true, "prediction": y_predicted, "group": range(len(y_true))})


def test_classification_metrics_equal_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    # Class d is never predicted, and class e is never true.
    y_true = rng.choice(list("abcd"), 200, p=[0.5, 0.3, 0.1, 0.1])
    is_kept = (rng.random(200) < 0.6) & (y_true != "d")
    y_predicted = np.where(is_kept, y_true, rng.choice(list("abce"), 200))
    actual = compute_classification_metrics(make_predictions(y_true, y_predicted))
    expected = metrics.precision_recall_fscore_support(
        y_true, y_predicted, labels=list("abcd"), average="macro", zero_division=0
    )
    assert [actual["precision"], actual["recall"], actual["f1"]] == pytest.approx(expected[:3])
    assert actual["kappa"] == pytest.approx(metrics.cohen_kappa_score(y_true, y_predicted))
    assert actual["accuracy"] == pytest.approx(metrics.accuracy_score(y_true, y_predicted))


def test_class_metrics_equal_a_hand_calculation():
    table = compute_class_metrics(make_predictions(list("aaabbc"), list("aabbba")))
    assert table["label"].tolist() == ["a", "b", "c"]
    assert table["test_scans"].tolist() == [3, 2, 1]
    assert table["precision"].tolist() == pytest.approx([2 / 3, 2 / 3, 0])
    assert table["recall"].tolist() == pytest.approx([2 / 3, 1, 0])
    assert table["specificity"].tolist() == pytest.approx([2 / 3, 3 / 4, 1])
    assert table["f1"].tolist() == pytest.approx([2 / 3, 4 / 5, 0])


def test_one_class_has_no_specificity_and_no_kappa():
    actual = compute_classification_metrics(make_predictions(list("aa"), list("aa")))
    assert actual["accuracy"] == actual["f1"] == 1
    assert np.isnan([actual["specificity"], actual["kappa"]]).all()


def test_regression_metrics_equal_a_hand_calculation():
    actual = compute_regression_metrics(make_predictions([2.0, 4.0, 6.0], [3.0, 3.0, 9.0]))
    rmse = np.sqrt(11 / 3)
    expected = {"rmse": rmse, "bias": 1, "sep": 2, "rpd": 2 / rmse, "r2": 1 - 11 / 8}
    assert {name: actual[name] for name in expected} == pytest.approx(expected)
