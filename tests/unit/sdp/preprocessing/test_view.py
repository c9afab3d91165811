import numpy as np
import pytest
from scipy.signal import savgol_filter
from simulated import simulate_spectra

from sdp import View


@pytest.mark.parametrize("name", ["snv", "msc", "snv+d1", "d1+snv"])
def test_scatter_correction_is_invariant_to_gain_and_offset(name):
    X = simulate_spectra().values
    view = View(name).fit(X)
    np.testing.assert_allclose(view.transform(3 * X + 2), view.transform(X), atol=1e-8)


def test_derivative_views_are_exact_for_a_parabola():
    x = np.arange(40.0)
    X = np.array([x**2])
    np.testing.assert_allclose(View("d1").fit_transform(X)[0, 5:-5], 2 * x[5:-5])
    np.testing.assert_allclose(View("d2").fit_transform(X)[0, 5:-5], 2)


@pytest.mark.parametrize("window", [7, 8])
@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_equal_those_of_scipy(window, order):
    X = simulate_spectra().values
    expected = savgol_filter(X, window, 2, order, mode="nearest")
    np.testing.assert_allclose(View(f"d{order}", window).fit_transform(X), expected, atol=1e-12)


def test_asinh_is_linear_near_the_median_and_logarithmic_for_an_outlier():
    X = np.array([[-2.0, 5], [0, 5], [2, 5]])
    transformed = View("asinh").fit(X).transform(np.array([[0.03, 5], [3e6, 5]]))
    np.testing.assert_allclose(transformed, [[0.01, 0], [np.log(2e6), 0]], rtol=1e-4)
