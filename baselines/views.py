"""The default views of spectra and waveforms. A view is a named preprocessing."""

from collections.abc import Sequence
from typing import override

import numpy as np

from sdp.base import DataProperties
from sdp.constraints import BOOLEAN, SEQUENCE, Constraints
from sdp.preprocessing.view import AxisAwareStep, View
from sdp.task import Task
from sdp.waveforms.view import WAVEFORM_VIEWS, WaveView

SPECTRUM_VIEWS = ("log+d1", "d1+snv", "d1", "log+broad-d2", "d2+local", "log+smooth", "snv+smooth")
_CLASSIFICATION_VIEWS = (
    "log+d1",
    "d1+snv",
    "d1",
    "d2+local",
    "log+smooth",
    "snv+smooth",
    "log+broad-d2+asinh",
    "log+d1+asinh",
)
# The candidates of the steps that rank the views, and continue with the best.
RANKED_VIEWS = {
    Task.CLASSIFICATION: _CLASSIFICATION_VIEWS,
    Task.REGRESSION: (*SPECTRUM_VIEWS, "snv"),
}
MULTI_VIEW_CONSTRAINTS: Constraints = {
    "views": [SEQUENCE, None],
    "waveforms": [BOOLEAN],
    "channel_positions": [SEQUENCE, None],
}


class MultiViewStep(AxisAwareStep):
    """A step with the parameters ``views``, ``waveforms`` and ``channel_positions``."""

    views: Sequence[str] | None
    waveforms: bool

    @override
    def configure_for_data(self, properties: DataProperties) -> None:
        super().configure_for_data(properties)
        if properties.is_waveform:
            self.waveforms = True

    def _make_views(self, spectrum_views: Sequence[str] = SPECTRUM_VIEWS) -> list[View | WaveView]:
        default_names = (*WAVEFORM_VIEWS, "raw") if self.waveforms else spectrum_views
        return [make_view(name, self.channel_positions) for name in self.views or default_names]


def make_view(name: str, channel_positions: np.ndarray | None = None) -> View | WaveView:
    """Return the unfitted view of a spectrum or a waveform that has this ``name``."""
    return WaveView(name) if name in WAVEFORM_VIEWS else View(name, None, channel_positions)
