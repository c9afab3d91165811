import numpy as np
import pytest

from sdp import UnitScaler


@pytest.mark.parametrize(
    ("parameters", "expected"), [({}, [0, 1 / 7, 1]), ({"over": "training"}, [0.25, 0.5, 1])]
)
def test_unit_scaler_uses_the_extremes_of_the_spectrum_or_of_training(parameters, expected):
    scaler = UnitScaler(**parameters).fit([[1, 2, 3], [3, 5, 4]])
    np.testing.assert_allclose(scaler.transform([[2, 3, 9]]), [expected])
