"""Detection of a mislabelled specimen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import simulate_spectra

from training import compare, train, write_report


@pytest.fixture
def signals():
    signals = simulate_spectra(specimens=8)
    return replace(signals, labels=np.where(signals.specimens == "elm-2", "oak", signals.labels))


def test_train_lists_a_mislabelled_specimen(signals):
    (issue,) = train(signals, "lda").calibrator.label_issues
    assert (issue.specimen, issue.stated, issue.predicted) == ("elm-2", "oak", "elm")


def test_report_lists_a_mislabelled_specimen(signals):
    summary = write_report(compare(signals, ["lda"]), "out")
    assert pd.read_csv("out/suspects.csv").iloc[:, :3].values.tolist() == [["elm-2", "oak", "elm"]]
    assert summary.results["specimen_accuracy"][0] <= 23 / 24
