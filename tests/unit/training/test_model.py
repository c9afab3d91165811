"""The inputs and the outputs of Model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline
from simulated import simulate_known_woods, simulate_mixtures, simulate_spectra

from sdp import InputError
from training import train


@pytest.fixture(scope="module")
def model():
    signals = simulate_known_woods(seed=0, specimens=10)
    return train(replace(signals, x_unit="nm", y_unit="absorbance"), "lda")


@pytest.fixture(scope="module")
def regression_model():
    return train(simulate_mixtures(), "pls")


def simulate_sample_rates(rates):
    return replace(simulate_spectra(), metadata={"sample_rate": np.resize(rates, 54)})


def test_model_repr_is_one_line(model, regression_model):
    assert repr(model) == "Model('lda', 3 classes, 60 channels)"
    assert repr(regression_model) == "Model('pls', regression, 60 channels)"


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_predict_accepts_an_array(model, convert):
    new = simulate_known_woods()
    expected = model.predict(replace(new, samples=np.arange(len(new)), specimens=None))
    pd.testing.assert_frame_equal(model.predict(convert(new.values)), expected)


def test_predict_accepts_one_scan_as_a_vector(model):
    assert model.predict(simulate_known_woods().values[-1])["prediction"].tolist() == ["oak"]


def test_predict_accepts_an_array_in_regression(regression_model):
    new = simulate_mixtures(seed=1)
    predictions = regression_model.predict(new.values)
    np.testing.assert_allclose(predictions["prediction"], new.targets, atol=0.5)


@pytest.mark.parametrize("shape", [(3, 59), (0, 60), (2, 3, 60)])
def test_predict_raises_for_an_array_of_another_shape(model, shape):
    with pytest.raises(InputError, match=r"must have shape \(scans, 60\)"):
        model.predict(np.ones(shape))


@pytest.mark.parametrize("container", [list, iter])
def test_predict_accepts_an_iterable_of_signal_sets(model, container):
    new = simulate_known_woods()
    parts = container([new.take(slice(20)), new.take(slice(20, None))])
    pd.testing.assert_frame_equal(model.predict(parts), model.predict(new))


def test_predict_proba_agrees_with_predict():
    model, new = (
        train(simulate_spectra(specimens=10, band=0.04), "lda"),
        simulate_spectra(band=0.04, seed=1),
    )
    probabilities, predictions = model.predict_proba(new.values), model.predict(new)
    assert probabilities.shape == (54, 3)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    # With 30 held-out specimens, the confidence is capped at (30 + 1) / (30 + 2).
    confidences = np.minimum(probabilities.max(axis=1), 31 / 32)
    np.testing.assert_allclose(confidences, predictions["confidence"])
    assert (model.classes_[probabilities.argmax(axis=1)] == predictions["prediction"]).all()


def test_predict_proba_is_nan_for_an_invalid_scan(model):
    values = simulate_known_woods().values[:2] * [[0], [1]]
    assert np.isnan(model.predict_proba(values)).tolist() == [[True] * 3, [False] * 3]


def test_predict_proba_raises_in_regression(regression_model):
    with pytest.raises(InputError, match="regression model has no probabilities"):
        regression_model.predict_proba(simulate_mixtures())


def test_predict_converts_grid_direction_and_units(model):
    new = simulate_known_woods()
    wavenumbers = np.linspace(1e7 / 1237, 1e7 / 999, 400)
    percent = 100 * 10 ** -CubicSpline(new.axis, new.values, axis=1)(1e7 / wavenumbers)
    other = replace(new, values=percent, axis=wavenumbers, x_unit="cm-1", y_unit="%T")
    pd.testing.assert_frame_equal(model.predict(other), model.predict(new), atol=0.01)
    with pytest.raises(InputError, match="does not cover"):
        model.predict(replace(new, values=new.values[:, 1:], axis=new.axis[1:]))


def test_predict_raises_for_another_sample_rate():
    model = train(simulate_sample_rates([48000]), "lda")
    with pytest.raises(InputError, match="sample rate of 96000 Hz"):
        model.predict(simulate_sample_rates([96000]))


def test_signals_with_mixed_sample_rates_raise():
    with pytest.raises(InputError, match="another sample rate"):
        simulate_sample_rates([48000, 96000])
