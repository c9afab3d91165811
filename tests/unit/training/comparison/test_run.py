"""The function compare and its result."""

import numpy as np
import pytest
from simulated import simulate_spectra
from sklearn.svm import SVC

from sdp import InputError
from training import compare, write_report


@pytest.mark.parametrize(
    ("specimen_count", "scan_count", "expected_count"), [(2, 40, 120), (60, 3, 99)]
)
def test_compare_scores_every_test_scan_and_a_stratified_training_sample(
    specimen_count, scan_count, expected_count
):
    signals = simulate_spectra(specimens=specimen_count, scans=scan_count)
    comparison = compare(signals, ["lda"], folds=2, jobs=1, views=["raw"])
    training_table = comparison.get_predictions("lda", "train")
    assert len(training_table) == 2 * expected_count
    assert (training_table["sample"] == signals.samples[training_table.index]).all()
    assert set(training_table["y_true"]) == set(signals.labels)
    assert comparison.get_predictions("lda")["sample"].tolist() == signals.samples.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_compare_accepts_two_specimens_a_class(labels):
    comparison = compare(simulate_spectra(labels, 2, band=1), ["lda", "pls", "svm", "tree-svm"])
    assert (write_report(comparison, "out").results["accuracy"] == 1).all()


def test_comparison_repr_is_one_line():
    comparison = compare(simulate_spectra(), ["lda", "pls"], folds=2, views=["raw"])
    assert repr(comparison) == "Comparison(['lda', 'pls'], split='kfold', 54 scans)"


def test_compare_accepts_an_estimator_without_probabilities():
    signals, estimator = simulate_spectra(band=1), SVC(C=100)
    comparison = compare(signals, [estimator])
    predictions = comparison.get_predictions("SVC")
    assert predictions["prediction"].tolist() == signals.labels.tolist()
    assert predictions["confidence"].isna().all()
    assert write_report(comparison, "out").results["accuracy"].tolist() == [1]
    assert not hasattr(estimator, "support_")


def test_compare_predicts_as_the_estimator_does_on_the_same_split():
    signals = simulate_spectra(band=0.02)
    comparison = compare(signals, [SVC(C=100)], split="holdout")
    is_test = comparison.trials["SVC"][0].split.test
    estimator = SVC(C=100).fit(signals.values[~is_test], signals.labels[~is_test])
    np.testing.assert_array_equal(
        comparison.get_predictions("SVC")["prediction"], estimator.predict(signals.values[is_test])
    )


def test_compare_numbers_estimators_of_the_same_class():
    assert list(compare(simulate_spectra(), [SVC(), SVC(C=10)], folds=2).trials) == ["SVC", "SVC-2"]


def test_compare_raises_for_a_repeated_method_name():
    with pytest.raises(InputError, match="repeat a name, 'lda'"):
        compare(simulate_spectra(), ["lda", "lda"])
