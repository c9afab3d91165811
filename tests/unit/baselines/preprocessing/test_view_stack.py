import numpy as np
import pytest
from scipy.special import logit
from simulated import simulate_mixtures, simulate_spectra

from baselines import ViewStack
from sdp import ChannelBinning


@pytest.mark.parametrize("simulate", [simulate_spectra, simulate_mixtures])
def test_wide_spectra_give_the_values_of_their_bins(simulate):
    signals, new = simulate(channels=1100), simulate(channels=1100, seed=1)
    bin_rows = ChannelBinning().fit(signals.values).transform
    wide = ViewStack(views=["raw"], points=12).fit(signals.values, signals.y)
    binned = ViewStack(views=["raw"], points=12).fit(bin_rows(signals.values), signals.y)
    expected = binned.transform(bin_rows(new.values))
    np.testing.assert_allclose(wide.transform(new.values), expected, atol=1e-4)


def test_equal_views_fill_only_one_plane():
    signals = simulate_spectra()
    # The logarithm is skipped for scans with negative values.
    X = signals.values - signals.values.mean()
    stack = ViewStack(views=["d1", "log+d1", "smooth", "log+smooth", "snv"], points=12)
    assert {view.name for view in stack.fit(X, signals.y).views_} == {"d1", "smooth", "snv"}


def test_filter_keeps_a_narrow_band_that_binning_dilutes():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 120))
    X[:, 30:34] += 3 * y[:, None] * [1, -1, 1, -1]

    def compute_separation(reduction):
        stack = ViewStack(["raw"], points=4, residual=1, keep=4, reduction=reduction)
        values = logit(stack.fit(X, y).transform(X))
        return np.abs(values[y == 0].mean(axis=0) - values[y == 1].mean(axis=0)).mean()

    assert compute_separation("filter") > 3 * compute_separation("bins")
