"""From format 3 to format 4, which only adds fields. Their values keep the earlier behaviour."""

from typing import Any

from training.serialization.tree import StoredObject, map_objects


def migrate_format_3(tree: Any) -> Any:
    """Migrate a ``Model``, or a checkpoint's ``FittedPreprocessing``."""
    return map_objects(tree, _add_fields)


def _add_fields(stored: StoredObject) -> StoredObject:
    return StoredObject(stored.class_name, stored.state | _get_added_fields(stored))


def _get_added_fields(stored: StoredObject) -> dict[str, Any]:
    match stored.class_name:
        case "FittedPreprocessing":
            return {"controls_error_rate": False}
        case "Grid":
            return {"coarse_to_fine": False}
        case "ViewBlend":
            return {"max_channels": None}
        case "ConformalClassifier":
            return {"extrapolation_factor": 1.0, "min_confidence": None}
        case "View" if "window_" in stored.state:
            return {"median_": None, "spread_": None}
        case "DenseNetClassifier" | "DenseNetRegressor":
            return {"cuda_graph": False, "skip_weight": 0.0}
        case "Provenance":
            return {"excluded_names": [], "training_index": None}
    return {}
