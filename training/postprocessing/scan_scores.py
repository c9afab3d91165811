"""The scores of new scans, with the metadata by which they are grouped."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from sdp.grouping import encode_groups
from sdp.signals import SignalSet
from sdp.specimens.ids import qualify_specimen_ids
from training.postprocessing.diagnostics import Diagnostics


@dataclass(frozen=True, eq=False)
class ScanScores:
    """Everything that a table of predictions is made from, with one row a scan.

    Attributes:
        metadata: The column ``sample`` and, where known, ``specimen``, ``claimed``, ``time``,
            ``scope``, ``directory`` and ``invalid``.
        scores: The raw scores, with NaN for an invalid scan.
        diagnostics: The calibrator's diagnostics, or None for a model without a calibrator.
    """

    metadata: pd.DataFrame
    scores: np.ndarray
    diagnostics: Diagnostics | None

    @classmethod
    def from_signals(
        cls, signals: SignalSet, scores: np.ndarray, diagnostics: Diagnostics | None = None
    ) -> Self:
        """Return ``scores`` and ``diagnostics`` with the metadata of ``signals``."""
        columns = {
            "sample": signals.samples,
            "specimen": signals.specimens,
            "claimed": signals.claims,
            "time": signals.metadata.get("impact_time"),
            "scope": signals.specimen_scopes,
            "directory": signals.directories,
            "invalid": signals.invalid_reasons,
        }
        columns = {name: column for name, column in columns.items() if column is not None}
        return cls(pd.DataFrame(columns), scores, diagnostics)

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        """Return the rows of all ``parts``."""
        metadata = pd.concat([part.metadata for part in parts], ignore_index=True)
        if "specimen" in metadata:
            metadata["specimen"] = metadata["specimen"].fillna(metadata["sample"])
        diagnostics = [part.diagnostics for part in parts if part.diagnostics is not None]
        return cls(
            metadata.fillna(""),
            np.vstack([part.scores for part in parts]),
            Diagnostics.concatenate(diagnostics) if diagnostics else None,
        )

    @property
    def is_valid(self) -> np.ndarray:
        """A mask of the scans that have scores."""
        return ~np.isnan(self.scores[:, 0])

    @cached_property
    def specimen_names(self) -> np.ndarray:
        """Each scan's specimen id or, if there are no ids, its own name."""
        if "specimen" not in self.metadata:
            return self.metadata["sample"].to_numpy()
        scopes = self.metadata["scope"].to_numpy() if "scope" in self.metadata else None
        return qualify_specimen_ids(self.metadata["specimen"].to_numpy(), scopes)

    @cached_property
    def specimen_ids(self) -> np.ndarray:
        """Each scan's specimen index. Without ids, each scan or recording is its own specimen."""
        if "specimen" in self.metadata or "time" in self.metadata:
            return encode_groups(self.specimen_names)
        return np.arange(len(self.metadata))

    def discard_scores(self, mask: np.ndarray) -> Self:
        """Return a copy in which the scans in ``mask`` have NaN scores and diagnostics."""

        def mask_rows(rows: np.ndarray) -> np.ndarray:
            return np.where(mask[:, None], np.nan, rows)

        diagnostics = None if self.diagnostics is None else self.diagnostics.map_rows(mask_rows)
        return replace(self, scores=mask_rows(self.scores), diagnostics=diagnostics)

    def group_by_directory(self, classes: np.ndarray | None) -> Self:
        """Take each subdirectory as a specimen, unless there are ids or it is named as a class."""
        metadata = self.metadata
        has_ids = "specimen" in metadata and (metadata["specimen"] != metadata["sample"]).any()
        if has_ids or "directory" not in metadata:
            return self
        class_names = [] if classes is None else np.char.lower(classes).tolist()
        directory_names = metadata["directory"].str.rpartition("/")[2].str.lower()
        is_ungrouped = directory_names.isin(["", *class_names])
        if is_ungrouped.all():
            return self
        ids = metadata["directory"].mask(is_ungrouped, metadata["sample"])
        return replace(self, metadata=metadata.assign(specimen=ids, scope=""))
