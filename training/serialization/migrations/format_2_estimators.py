"""The renamed and the added attributes of format 3's estimators."""

from training.serialization.registry import PLAIN_ESTIMATOR_MODULES
from training.serialization.tree import State, StoredObject

_RENAMES = {
    "centre_": "mean_",
    "centres_": "means_",
    "cuts_": "thresholds_",
    "damping_": "attenuations_",
    "directions_": "components_",
    "guide_": "reweighting_penalty_",
    "high_": "max_",
    "learned_from_": "training_mask_",
    "low_": "min_",
    "maps_": "projections_",
    "names_": "feature_names_",
    "shares_": "view_weights_",
    "sharpness_": "inverse_temperature_",
    "skipped_": "burst_length_",
    "timed_": "has_sample_rate_",
    "tried_": "search_history_",
    "unit_": "scale_",
    "validated_on_": "validation_mask_",
    "whitened_": "is_whitened_",
}
_FROZEN_NETWORKS = ("PatternClassifier", "PatternRegressor")
_NETWORKS = ("DenseNetClassifier", *_FROZEN_NETWORKS)
_UNTUNED_NOTE_START = "There are too few specimens to cross-validate"


def migrate_estimator(stored: StoredObject) -> StoredObject:
    """Return the estimator with the parameters and the fitted attributes of format 3."""
    name = stored.class_name
    if name in PLAIN_ESTIMATOR_MODULES:
        return stored
    state = {_RENAMES.get(key, key): value for key, value in stored.state.items()}
    if name == "BandFilling":
        state["task"] = None
    if name in _NETWORKS:
        state = _get_network_parameters(name) | state
    if any(key.endswith("_") for key in state):
        state = _migrate_fitted_state(name, state)
    return StoredObject(name, state)


def _get_network_parameters(name: str) -> State:
    """Return the values that format 2 fixed for the parameters that the class did not have."""
    parameters = {
        "stack_views": False,
        "backbone": "densenet121.ra_in1k",
        "mixup": 0.0,
        "noise": 0.0,
        "label_smoothing": 0.0,
        "optimizer": "sgd",
        "weight_decay": 0.0,
        "frozen_norm_fraction": 0.0,
    }
    if name in _FROZEN_NETWORKS:
        return parameters | {"momentum": 0.9, "anneal": True, "compiled": False}
    parameters |= {"banded": False, "points": 144}
    return parameters | {"min_epoch_steps": None, "max_steps": None, "select_epoch": True}


def _migrate_fitted_state(name: str, state: State) -> State:
    if name == "View":
        return {"floor_": None, "reference_": None} | state
    if name in _NETWORKS:
        # A model that was exported from a checkpoint has no training history.
        state = {"best_epoch_": 0, "history_": {}} | state
        state["target_mean_"] = state.pop("level_", 0.0)
        state["target_scale_"] = state.pop("scale_", 1.0)
    if name in _FROZEN_NETWORKS:
        state = {"cv_loss_": 0.0, "notes_": [], "view_weights_": []} | state
        if "validation_losses_" in state:
            state["history_"] = {"val_loss": state.pop("validation_losses_")}
    if "cv_loss_" in state:
        state.setdefault("out_of_fold_", None)
        state["is_tuned_"] = not any(n.startswith(_UNTUNED_NOTE_START) for n in state["notes_"])
    if name in ("Blend", "ViewBlend"):
        state.setdefault("inverse_temperature_", 1.0)
        state["missing_members_"] = [
            member for member in state.get("members", []) if member not in state["losses_"]
        ]
    if "setting_" in state:
        state["best_params_"] = _name_hyperparameters(name, state.pop("setting_"))
    return state


def _name_hyperparameters(name: str, value: float | list[float]) -> dict[str, float]:
    if isinstance(value, list):
        return {"refits": int(value[0]), "penalty": value[1]}
    return {"shrinkage" if name == "ShrinkageLDA" else "components": value}
