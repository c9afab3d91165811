from statistics import mean, pstdev

import numpy as np
import pytest
from simulated import simulate_spectra

from sdp import ClusterFilter, InputError


@pytest.mark.parametrize("between", ["means", "deviations"])
def test_cluster_filter_thresholds_match_the_papers_equations(between):
    rng = np.random.default_rng(1)
    y = np.repeat([0, 1, 2], 9)
    X = rng.normal(size=(27, 80)) * rng.random(80) + rng.normal(size=(3, 80))[y]
    deviations = [[pstdev(column) for column in X[y == label].T] for label in range(3)]
    means = [[mean(column) for column in X[y == label].T] for label in range(3)]
    class_statistics = means if between == "means" else deviations
    spreads = [pstdev(column) for column in zip(*class_statistics, strict=True)]
    expected = [
        all(row[channel] <= min(row) + 0.5 * (max(row) - min(row)) for row in deviations)
        and spreads[channel] >= min(spreads) + 0.1 * (max(spreads) - min(spreads))
        for channel in range(80)
    ]
    assert 5 < sum(expected) < 75
    selector = ClusterFilter(thresholds=(0.5, 0.1), between=between).fit(X, y)
    assert selector.get_support().tolist() == expected


def test_cluster_filter_selects_informative_channels_in_axis_order():
    X = np.random.default_rng(0).normal(size=(60, 600))
    y = np.repeat([0, 1, 2], 20)
    X[:, [500, 40, 300]] += y[:, None] * [5, 3, 4]
    X[:, 7] = 0.1
    np.testing.assert_array_equal(ClusterFilter(keep=3).fit_transform(X, y), X[:, [40, 300, 500]])
    assert ClusterFilter().fit(X, y).get_support().sum() == 255
    assert ClusterFilter().fit(X[:, :100], y).get_support().sum() == 50


def test_cluster_filter_raises_if_thresholds_select_no_channel():
    signals = simulate_spectra()
    with pytest.raises(InputError, match="keep no channel"):
        ClusterFilter(thresholds=(0.0, 1.0)).fit(signals.values, signals.labels)
