import numpy as np
import pytest

from sdp import InputError
from sdp.units import (
    RAMAN_SHIFT,
    convert_axis,
    convert_values,
    find_quantity,
    find_x_unit,
    normalize_quantity,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Absorbance (AU)", "absorbance"),
        ("log(1/R)", "absorbance"),
        ("Log (1/Reflectance)", "absorbance"),
        ("log_inverse_reflectance", "absorbance"),
        ("log_reflectance", "absorbance"),
        ("log_1_r", "absorbance"),
        ("oak Abs", "absorbance"),
        ("Reflectance", "reflectance"),
        ("Abs. Reflectance", "reflectance"),
        ("Reflectance (percentage)", "reflectance_percent"),
        ("T (%)", "transmittance_percent"),
        ("％Ｔ", "transmittance_percent"),  # noqa: RUF001
        ("Reflectance (Kubelka-Munk)", "kubelka_munk"),
        ("Single beam reflectance", "single_beam"),
        ("Intensity (counts)", "counts"),
        ("Reflectance std dev", None),
        ("1st derivative of absorbance", None),
        ("ln(1/Reflectance)", None),
        ("Reflectance or transmittance", None),
        ("Slabs", None),
        ("A", None),
        ("Intensity", None),
    ],
)
def test_find_quantity_matches_whole_names(text, expected):
    assert find_quantity(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wavelength (nm)", "nm"),
        ("Wavenumber (nm)", "nm"),
        ("wavenumbers", "cm-1"),
        ("cm⁻¹", "cm-1"),
        ("1/CM", "cm-1"),
        ("Wavelength (µm)", "um"),
        ("Raman shift (cm-1)", RAMAN_SHIFT),
        ("RAMANSHIFT", RAMAN_SHIFT),
        ("Raman wavelength (nm)", "nm"),
        ("Time (s)", "s"),
        ("oak's spectrum", None),
        ("Wavelength", None),
    ],
)
def test_find_x_unit_matches_whole_names(text, expected):
    assert find_x_unit(text) == expected


@pytest.mark.parametrize(("text", "expected"), [("A", "absorbance"), ("V", "volts"), ("dB", "db")])
def test_unit_field_accepts_symbols_and_unknown_names(text, expected):
    assert normalize_quantity(text) == expected


@pytest.mark.parametrize("quantity", ["kubelka_munk", "single_beam", "counts", "raman_intensity"])
def test_only_ratios_convert_to_absorbance(quantity):
    with pytest.raises(InputError, match="cannot be converted"):
        convert_values(np.ones(3), quantity, "absorbance")


@pytest.mark.parametrize("quantity", ["raman_intensity", "counts"])
def test_raman_shift_does_not_convert_to_wavelength(quantity):
    with pytest.raises(InputError, match="Raman shift"):
        convert_axis(np.array([500.0, 1000.0]), "cm-1", "nm", quantity)


@pytest.mark.parametrize(
    ("stored", "current"),
    [("kubelka-munk", "kubelka_munk"), ("arbitrary units", "raman_intensity"), ("v", "volts")],
)
def test_quantity_names_in_older_model_files_still_match(stored, current):
    np.testing.assert_array_equal(convert_values(np.arange(3.0), current, stored), [0, 1, 2])


@pytest.mark.parametrize("name", ["s0", "S12", "Sésä"])
def test_scan_name_is_not_a_unit_of_time(name):
    assert find_x_unit(name) is None
