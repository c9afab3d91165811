"""The paper's dot pattern of any scan, with an adjustable lag, gain and cluster filter."""

import base64
import io
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from sdp.exceptions import InputError
from sdp.feature_selection.cluster_filter import ClusterFilter
from sdp.grouping import encode_groups, find_central_indices
from sdp.patterns.renderer import DotPattern
from sdp.preprocessing.derivatives import get_uneven_positions
from sdp.preprocessing.unit_scaler import UnitScaler
from sdp.preprocessing.view import View
from sdp.signals import SignalSet
from training.reports.evidence_findings import format_number

_MAX_GROUP_COUNT = 12
_TARGET_BIN_COUNT = 4
# The image size and the dot size, in pixels.
_LARGE_SIZES, _SMALL_SIZES = (896, 7), (336, 3)


class PatternImage(NamedTuple):
    """A pattern's caption, and its PNG as a data URL."""

    caption: str
    url: str


class PatternExplorer:
    """Draws scans beside the central reference of each class, or of each quartile of the targets.

    Args:
        references: A model's references, on which the filter is fitted.
        is_waveform: Whether they are waveforms, which are drawn without preprocessing.
    """

    def __init__(self, references: SignalSet, is_waveform: bool) -> None:
        self._view = View(
            "raw" if is_waveform else "snv+d1",
            channel_positions=get_uneven_positions(references.axis),
        )
        self._rows = self._view.fit_transform(references.values)
        self._group_names = _name_groups(references)
        self._central_indices = find_central_indices(self._rows, encode_groups(self._group_names))
        self._fit_filter = lru_cache(maxsize=32)(self._fit_uncached_filter)

    def draw_patterns(
        self, values: np.ndarray, lag: int, gain: float, channel_count: int
    ) -> tuple[str, list[PatternImage]]:
        """Return the data URL of one scan's pattern, and the patterns of the nearest groups."""
        if len(values) != self._rows.shape[1]:
            raise InputError(f"values must have {self._rows.shape[1]} channels, got {len(values)}.")
        row = self._view.transform(values[None])
        # The order must not depend on the parameters, or the images would move with a slider.
        distances = np.linalg.norm(self._rows[self._central_indices] - row, axis=1)
        indices = self._central_indices[np.argsort(distances)[:_MAX_GROUP_COUNT]]
        rows = self._fit_filter(channel_count).transform(np.vstack([row, self._rows[indices]]))
        scan_row, *group_rows = UnitScaler().fit_transform(rows)
        groups = [
            PatternImage(name, _encode_pattern(group_row, lag, gain, *_SMALL_SIZES))
            for name, group_row in zip(self._group_names[indices], group_rows, strict=True)
        ]
        return _encode_pattern(scan_row, lag, gain, *_LARGE_SIZES), groups

    def _fit_uncached_filter(self, channel_count: int) -> ClusterFilter:
        return ClusterFilter(keep=channel_count, max_share=1.0).fit(self._rows, self._group_names)


def _name_groups(references: SignalSet) -> np.ndarray:
    """Return each reference's class or, in regression, the range of its bin of the targets."""
    if references.labels is not None:
        return references.labels
    targets = pd.Series(references.y)
    ranks = targets.rank(method="dense") - 1
    bins = targets.groupby(_TARGET_BIN_COUNT * ranks // (ranks.max() + 1))
    lows, highs = (bins.transform(name).map(format_number) for name in ("min", "max"))
    return lows.where(lows == highs, lows + " to " + highs).to_numpy(dtype=str)


def _encode_pattern(row: np.ndarray, lag: int, gain: float, image_size: int, dot_size: int) -> str:
    pattern = DotPattern(lag=lag, gain=gain, image_size=image_size, dot_size=dot_size)
    content = io.BytesIO()
    Image.fromarray(pattern.picture(row)).save(content, "png", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
