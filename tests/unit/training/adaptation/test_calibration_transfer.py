"""Adaptation of a model to another instrument."""

from dataclasses import replace

import numpy as np
import pytest
from simulated import simulate_known_woods, simulate_spectra

from training import adapt, load_model, save_model, train


@pytest.fixture(scope="module")
def model():
    signals = simulate_known_woods(seed=0, specimens=10)
    return train(replace(signals, x_unit="nm", y_unit="absorbance"), "lda")


@pytest.mark.slow
def test_adapted_model_identifies_scans_of_another_instrument(model):
    def simulate_other_instrument(signals):
        return replace(signals, values=np.roll(signals.values, 9, axis=1) * 0.7 + 0.2)

    pairs, new = (
        simulate_known_woods(2, specimens=7),
        simulate_other_instrument(simulate_known_woods(3)),
    )
    assert (model.predict(new)["verdict"] == "unknown").all()
    save_model(adapt(model, pairs, simulate_other_instrument(pairs)), "adapted.sdp")
    predictions = load_model("adapted.sdp").predict(new)
    assert (predictions["prediction"] == new.labels).all()
    assert (predictions["verdict"] == "identified").mean() > 0.7


def test_adapt_skips_a_transform_whose_decomposition_fails(model, monkeypatch):
    def raise_convergence_error(*args, **kwargs):
        raise np.linalg.LinAlgError("SVD did not converge")

    monkeypatch.setattr("chemotools.adaptation.SpectralSpaceTransform.fit", raise_convergence_error)
    pairs, new = simulate_known_woods(2, specimens=7), simulate_known_woods(3)
    adapted = adapt(model, pairs, replace(pairs, values=pairs.values + 0.2))
    assert (
        adapted.predict(replace(new, values=new.values + 0.2))["prediction"] == new.labels
    ).all()


def test_adapt_on_training_specimens_has_no_optimistic_bias():
    signals, new = (
        simulate_spectra(specimens=20, band=0.025),
        simulate_spectra(specimens=100, band=0.025, seed=1),
    )
    model = adapt(train(signals, "lda"), signals, replace(signals, values=signals.values + 0.2))
    predictions = model.predict(replace(new, values=new.values + 0.2))
    is_correct = np.mean(predictions["prediction"] == new.labels)
    assert model.calibrator.validation_metrics["scan"] == pytest.approx(is_correct, abs=0.13)
    assert (
        np.mean([t in c for t, c in zip(new.labels, predictions["candidates"], strict=True)]) > 0.9
    )
    assert (predictions["verdict"] == "unknown").mean() < 0.25
