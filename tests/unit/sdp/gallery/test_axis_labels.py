"""The quantity and the unit in the labels of a plot of scans."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from sdp import SignalSet
from sdp.gallery.axis_labels import label_axes


@pytest.mark.parametrize(
    ("start", "keywords", "x_label", "y_label", "is_descending"),
    [
        (900, {"x_unit": "nm", "y_unit": "reflectance"}, "Wavelength (nm)", "Reflectance", False),
        (900, {"x_unit": "cm-1", "y_unit": "%T"}, "Wavenumber (cm⁻¹)", "Transmittance (%)", True),
        (
            900,
            {"x_unit": "cm-1", "y_unit": "raman intensity"},
            "Raman shift (cm⁻¹)",
            "Raman intensity (a.u.)",
            False,
        ),
        (0, {"x_unit": "us", "y_unit": "mV"}, "Time (µs)", "Voltage (mV)", False),
        (0, {"metadata": {"sample_rate": np.ones(1)}}, "Time (samples)", "Amplitude (a.u.)", False),
        (0, {}, "Channel index", "Signal (a.u.)", False),
        (900, {}, "Spectral axis (unit not stated)", "Signal (a.u.)", False),
    ],
)
def test_labels_state_the_quantity_and_the_unit(start, keywords, x_label, y_label, is_descending):
    signals = SignalSet(np.linspace(10, 90, 50)[None], start + np.arange(50), ["a"], **keywords)
    ax = Figure().add_subplot()
    label_axes(ax, signals)
    assert (ax.get_xlabel(), ax.get_ylabel()) == (x_label, y_label)
    assert ax.xaxis_inverted() == is_descending
