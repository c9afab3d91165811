import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from instruments import SCAN

from sdp import InputError
from sdp.units import convert_axis, convert_values


def test_unit_conversions_match_known_values():
    assert convert_axis(np.array([2500.0]), "nm", "cm-1") == 4000
    assert convert_axis(np.array([1000.0]), "cm-1", "um") == 10
    assert convert_values(np.array([1.0]), "transmittance_percent", "absorbance") == 2
    with pytest.raises(InputError):
        convert_values(SCAN, "transmittance_fraction", "reflectance")


@given(st.floats(0, 5.9), st.sampled_from(["reflectance", "transmittance_percent"]))
def test_convert_values_round_trips(absorbance, quantity):
    converted = convert_values(np.array([absorbance]), "absorbance", quantity)
    assert convert_values(converted, quantity, "absorbance") == pytest.approx(absorbance)
