"""The labels of a plot of scans, each with its quantity and unit."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from sdp.units import RAMAN_INTENSITY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AXIS_LABELS = {
    "nm": "Wavelength (nm)",
    "um": "Wavelength (µm)",
    "cm-1": "Wavenumber (cm⁻¹)",
    "s": "Time (s)",
    "ms": "Time (ms)",
    "us": "Time (µs)",
    "ns": "Time (ns)",
}
_QUANTITY_LABELS = {
    "absorbance": "Absorbance",
    "reflectance": "Reflectance",
    "reflectance_percent": "Reflectance (%)",
    "transmittance_fraction": "Transmittance",
    "transmittance_percent": "Transmittance (%)",
    "kubelka_munk": "Kubelka-Munk function",
    "single_beam": "Single-beam intensity (a.u.)",
    RAMAN_INTENSITY: "Raman intensity (a.u.)",
    "intensity": "Intensity (a.u.)",
    "counts": "Intensity (counts)",
    "radiance": "Radiance",
    "irradiance": "Irradiance",
    "volts": "Voltage (V)",
    "millivolts": "Voltage (mV)",
}
UNSTATED_AXIS_LABEL = "Spectral axis (unit not stated)"


class ScanAxes(Protocol):
    """The axis and the units of scans, as a ``SignalSet`` or a model's ``InputSpec`` has them."""

    @property
    def axis(self) -> np.ndarray:
        """The position of each channel."""

    @property
    def x_unit(self) -> str | None:
        """The unit of ``axis``, if stated."""

    @property
    def y_unit(self) -> str | None:
        """The quantity of the values, if stated."""

    @property
    def is_waveform(self) -> bool:
        """Whether the scans are signals in time."""


def format_axis_label(scans: ScanAxes) -> str:
    """Return the quantity and the unit of the axis, such as ``Wavelength (nm)``."""
    if scans.x_unit == "cm-1" and scans.y_unit == RAMAN_INTENSITY:
        return "Raman shift (cm⁻¹)"
    if scans.x_unit:
        return _AXIS_LABELS.get(scans.x_unit, f"Axis ({scans.x_unit})")
    is_index = scans.axis[0] in (0, 1) and (np.diff(scans.axis) == 1).all()
    if scans.is_waveform:
        return "Time (samples)" if is_index else "Time (unit not stated)"
    return "Channel index" if is_index else UNSTATED_AXIS_LABEL


def format_quantity_label(scans: ScanAxes) -> str:
    """Return the quantity and the unit of the values, such as ``Transmittance (%)``."""
    if scans.y_unit:
        return _QUANTITY_LABELS.get(scans.y_unit, scans.y_unit)
    return "Amplitude (a.u.)" if scans.is_waveform else "Signal (a.u.)"


def get_axis_limits(scans: ScanAxes) -> tuple[float, float]:
    """Return the left and the right limit of a plot. By convention, wavenumbers descend."""
    if scans.x_unit == "cm-1" and scans.y_unit != RAMAN_INTENSITY:
        return scans.axis[-1], scans.axis[0]
    return scans.axis[0], scans.axis[-1]


def label_axes(ax: Axes, scans: ScanAxes) -> None:
    """Set both axis labels and the horizontal limits of a plot of ``scans``."""
    ax.set(
        xlabel=format_axis_label(scans),
        ylabel=format_quantity_label(scans),
        xlim=get_axis_limits(scans),
    )
