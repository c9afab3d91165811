"""The shift invariance of WaveView's levels."""

import numpy as np
from simulated import simulate_echoes

from sdp import WaveView


def test_levels_view_is_invariant_to_echo_delay():
    X = simulate_echoes(0).values * (np.abs(np.arange(400) - 200) < 150)
    X = np.pad(X, ((0, 0), (2000, 2000)))
    view = WaveView("levels").fit(X)
    short_strides = slice(0, 8 * 16 * 20)
    moved = view.transform(np.roll(X, 37, axis=1))[:, short_strides]
    np.testing.assert_allclose(moved, view.transform(X)[:, short_strides], atol=1e-3)
