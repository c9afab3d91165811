"""From format 1 to format 2, which added uneven axes and the screening, scale and claim limits."""

from typing import Any

import numpy as np

from sdp.screening import ScanScreen
from sdp.signals import SignalSet
from sdp.task import Task
from training.postprocessing.claims import compute_claim_thresholds
from training.postprocessing.scale import ScaleReferences, compute_scale_limits
from training.serialization.tree import State, StoredObject, map_objects

_AXIS_AWARE_CLASSES = ("View", "ViewBlend", "BestView", "BandFilling", "Strangeness")
_ADDED_MODEL_FIELDS = {"join_unit": None, "averaged": False}
_ADDED_SIGNAL_FIELDS: State = {
    "join_unit": None,
    "averaged": False,
    "excluded": (),
    "independent": False,
    "specimen_origin": "user",
    "specimen_source": "the given ids",
    "annotations": {},
    "scopes": None,
    "directories": None,
    "invalid_reasons": None,
}
# References are central scans, so they vary less than new scans do.
_REFERENCE_LIMIT_FACTOR = 2.0


def migrate_format_1(tree: Any) -> Any:
    """Migrate a model's fields, or a checkpoint's pair of those and its reference scans."""
    tree = map_objects(tree, _migrate_object)
    if isinstance(tree, dict):
        return tree | _ADDED_MODEL_FIELDS
    model, signals = tree
    return model | _ADDED_MODEL_FIELDS, signals | _ADDED_SIGNAL_FIELDS


def _migrate_object(stored: StoredObject) -> StoredObject:
    state = stored.state
    if stored.class_name in _AXIS_AWARE_CLASSES:
        state = state | {"channel_positions": None}
    elif stored.class_name == "Judge":
        state = state | _derive_limits(state)
    return StoredObject(stored.class_name, state)


def _derive_limits(state: State) -> State:
    """Derive the screening, scale and claim limits from the stored reference scans."""
    values, classes, calibrations = state["references_"], state["classes_"], state["promises_"]
    is_waveform = state["strangeness_"].state["waveforms"]
    task = Task.REGRESSION if classes is None else Task.CLASSIFICATION
    labels = state["truth_"] if task == Task.CLASSIFICATION else None
    groups = np.arange(len(values))
    references = SignalSet(values, np.arange(values.shape[1]), groups, labels)
    deviations = ScaleReferences(values).compute_deviations(values, groups[:, None] == groups)
    limits = _REFERENCE_LIMIT_FACTOR * compute_scale_limits(deviations, groups, task, is_waveform)
    claim_thresholds = np.empty((len(calibrations), 0))
    if task == Task.CLASSIFICATION:
        y = np.searchsorted(classes, np.asarray(state["truth_"]))
        scores = [calibration["sharpness"] * state["held_out_"] for calibration in calibrations]
        claim_thresholds = np.array(
            [compute_claim_thresholds(item, y, groups, state["level"]) for item in scores]
        )
    return {
        "screen_": vars(ScanScreen.from_references(references, is_waveform)),
        "shape_classifier_": None,
        "scale_limits_": np.tile(limits, (len(calibrations), 1)),
        "claim_thresholds_": claim_thresholds,
    }
