import numpy as np
import pytest

from sdp import ChannelBinning


def test_bins_hold_the_means_of_adjacent_channels():
    binned = ChannelBinning(3).fit_transform(np.arange(8.0)[None])
    np.testing.assert_array_equal(binned, [[1, 4, 6.5]])


@pytest.mark.parametrize(("channel_count", "expected"), [(512, 512), (2151, 431), (14_000, 2000)])
def test_bin_width_follows_the_channel_count_up_to_a_limit(channel_count, expected):
    assert ChannelBinning().fit_transform(np.ones((1, channel_count))).shape[1] == expected
