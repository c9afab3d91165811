from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from simulated import simulate_spectra

from sdp import View
from sdp.base import iterate_estimators
from sdp.preprocessing.derivatives import apply_uneven_filter, get_uneven_positions
from training import train

UNEVEN_AXIS = np.r_[1000:1100:2, 1100:1400:10].astype(float)


@given(st.lists(st.floats(1, 5), min_size=12, max_size=60))
def test_parabola_has_its_exact_derivatives_on_any_axis(steps):
    axis = np.cumsum(steps)
    step = np.median(np.diff(axis))
    X = np.array([3 * axis**2 + 2 * axis])
    np.testing.assert_allclose(apply_uneven_filter(X, axis, 7, 1)[0] / step, 6 * axis + 2)
    np.testing.assert_allclose(apply_uneven_filter(X, axis, 7, 2)[0] / step**2, 6, rtol=1e-6)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_even_axis_matches_scipy(order):
    X = np.random.default_rng(0).random((3, 40))
    expected = savgol_filter(X, 9, 2, order, mode="interp")
    np.testing.assert_allclose(apply_uneven_filter(X, np.arange(40.0), 9, order), expected)


def test_derivative_window_does_not_span_a_gap_in_the_axis():
    axis = np.r_[1000:1040, 1500:1540].astype(float)
    steps = np.array([np.where(axis < 1200, 0.0, 5.0)])
    np.testing.assert_allclose(
        View("d1", channel_positions=axis).fit_transform(steps), 0, atol=1e-9
    )


def test_rounded_even_axis_counts_as_even():
    assert get_uneven_positions(np.linspace(960, 1690, 256).round(1)) is None


def test_train_passes_an_uneven_axis_to_every_derivative_view():
    model = train(replace(simulate_spectra(channels=80), axis=UNEVEN_AXIS), "lda", views=["d1"])
    novelty_views = [item.view for item in model.calibrator.novelty_detector.views]
    components = [model.chain, model.calibrator.shape_classifier, novelty_views]
    slopes = [
        step.transform([0.01 * UNEVEN_AXIS])
        for step in iterate_estimators(components, fitted=True)
        if isinstance(step, View) and step.name == "d1" and hasattr(step, "window_")
    ]
    assert len(slopes) >= 2
    np.testing.assert_allclose(slopes, 0.02)
