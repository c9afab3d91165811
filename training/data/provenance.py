"""What a model was trained on, and with."""

import hashlib
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from sdp.records import register_record
from sdp.signals import SignalSet
from sdp.task import Task
from training.data.training_index import TrainingIndex
from training.postprocessing.calibrator import Calibrator

_LIBRARIES = ("sdp-spectra", "numpy", "scipy", "scikit-learn", "chemotools", "torch", "timm")


@register_record
@dataclass(frozen=True)
class Provenance:
    """A description of a model's training. Nothing is built from it.

    Attributes:
        data_name: The name of the training file or directory.
        scan_count: The number of training scans.
        specimen_count: The number of training specimens.
        is_simulated: Whether the scans were labelled as simulated.
        fingerprint: See ``compute_fingerprint``.
        versions: The version of each library, by name.
        recipe: The recipe's fields. It is empty for a checkpoint.
        seed: The seed of every step, if known.
        parameters: The parameters that overrode the recipe's, as text.
        blend_weights: The weight of each member, if the predictor is a blend.
        specimen_source: A sentence on what was taken as a specimen, if known.
        excluded_scans: The invalid scans that were left out, each with its reason.
        distinct_y_count: The number of classes or of distinct targets, if known.
        excluded_names: The scans, specimens and classes that the user excluded.
        training_index: Recognises the training scans. Formats 1 to 3 stored none.
    """

    data_name: str
    scan_count: int
    specimen_count: int
    is_simulated: bool
    fingerprint: str
    versions: dict[str, str]
    recipe: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    blend_weights: dict[str, float] = field(default_factory=dict)
    specimen_source: str | None = None
    excluded_scans: list[str] = field(default_factory=list)
    distinct_y_count: int | None = None
    excluded_names: list[str] = field(default_factory=list)
    training_index: TrainingIndex | None = field(default=None, repr=False, compare=False)

    @classmethod
    def from_signals(cls, signals: SignalSet, **fields: Any) -> Self:
        """Describe the training scans ``signals``. ``fields`` are the optional attributes."""
        if "training_index" not in fields:
            fields["training_index"] = TrainingIndex.from_signals(signals)
        return cls(
            data_name=Path(signals.source).name,
            scan_count=len(signals),
            specimen_count=int(signals.groups.max()) + 1,
            is_simulated=bool(np.any(signals.metadata.get("simulated", 0))),
            fingerprint=compute_fingerprint(signals),
            versions={name: version(name) for name in _LIBRARIES},
            **fields,
        )


def get_training_index(provenance: Provenance | None, calibrator: Calibrator) -> TrainingIndex:
    """Return a model's stored index or, if it is older than that, the index of its references."""
    if provenance and provenance.training_index:
        return provenance.training_index
    library = calibrator.references
    labels = library.y if calibrator.task == Task.CLASSIFICATION else None
    names, axis = library.specimen_names, np.arange(library.values.shape[1])
    references = SignalSet(library.values, axis, names, labels, specimens=names)
    return replace(TrainingIndex.from_signals(references), is_complete=False)


def compute_fingerprint(signals: SignalSet) -> str:
    """Return the SHA-256 of the labels or targets, the grouping, the axis and the values."""
    digest = hashlib.sha256(repr((signals.stated_y.tolist(), signals.groups.tolist())).encode())
    digest.update(signals.axis.data)
    digest.update(signals.values.data)
    return digest.hexdigest()
