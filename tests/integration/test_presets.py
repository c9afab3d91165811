"""Each paper's comparison, from simulated data to the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated import FAST_PARAMETERS, TINY_NETWORK_PARAMETERS, simulate_spectra

import training
from sdp import simulate
from training.comparison.preset import load_preset


def read_report(directory):
    return Path(directory, "report.html").read_text()


@pytest.mark.slow
def test_simulated_wood_is_separable_and_reported_as_simulated():
    comparison = training.compare(simulate.wood_ftir(spots=2), ["lda"])
    summary = training.write_report(comparison, "out")
    assert summary.results["accuracy"][0] > 0.8
    assert "The data are simulated" in summary.findings[0]


@pytest.mark.slow
@pytest.mark.extended
def test_paper_table_preset_has_the_published_channel_counts():
    preset = load_preset("paper-table")
    comparison = training.compare(
        simulate_spectra(channels=80),
        **preset,
        **TINY_NETWORK_PARAMETERS | {"epochs": 1, "trees": 20},
    )
    results = training.write_report(comparison, "out").results
    assert results[["train_accuracy", "validation_accuracy", "accuracy"]].notna().all(axis=None)
    X = comparison.signals.values
    widths = [trials[0].model.chain.prepare(X).shape[1] for trials in comparison.trials.values()]
    assert widths == [50, 40, 16, 80, 40]


@pytest.mark.extended
def test_ultrasonic_preset_classifies_pulses():
    pulses = simulate.pulses(specimens=8)
    np.savetxt("reference.txt", pulses.reference)
    parameters = load_preset("ultrasonic") | FAST_PARAMETERS | {"reference": "reference.txt"}
    comparison = training.compare(pulses.signals, folds=2, **parameters)
    assert (training.write_report(comparison, "out").results["accuracy"] > 0.6).all()


@pytest.mark.slow
def test_pulpwood_preset_reports_selected_wavelengths():
    signals = simulate_spectra()
    comparison = training.compare(signals, folds=2, **load_preset("pulpwood") | FAST_PARAMETERS)
    assert (training.write_report(comparison, "out").results["accuracy"] > 0.8).all()
    assert set(pd.read_csv("out/variables.csv")["variable"]) < set(signals.axis)
    assert "Feature elimination" in read_report("out")


@pytest.fixture(scope="module")
def modulus_comparison():
    parameters = load_preset("modulus") | FAST_PARAMETERS
    return training.compare(simulate.wood_modulus(), split="holdout", **parameters)


@pytest.mark.slow
def test_modulus_preset_predicts_the_target(modulus_comparison):
    assert (training.write_report(modulus_comparison, "out").results["r2"] > 0.6).all()
    assert "Predicted against measured" in read_report("out")


@pytest.mark.slow
def test_model_of_a_trial_is_saved_and_loaded(modulus_comparison):
    model = modulus_comparison.trials["abc-svm-paper"][0].model
    training.save_model(model, "model")
    new = simulate.wood_modulus(seed=1)
    pd.testing.assert_frame_equal(training.load_model("model").predict(new), model.predict(new))
