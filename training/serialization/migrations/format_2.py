"""From format 2 to format 3, which renamed attributes and replaced dictionaries with records."""

from typing import Any

from training.serialization.migrations.format_2_calibrator import migrate_judge
from training.serialization.migrations.format_2_estimators import migrate_estimator
from training.serialization.tree import State, StoredObject, map_objects


def migrate_format_2(tree: Any) -> Any:
    """Migrate a model's fields, or a checkpoint's pair of those and its reference scans."""
    tree = map_objects(tree, _migrate_object)
    if isinstance(tree, dict):
        return StoredObject("Model", _migrate_model(tree))
    model, signals = tree
    model = _migrate_model(model)
    validation_mask = signals.pop("validation")
    signals["metadata"] = signals.pop("facts")
    state = {name: model[name] for name in ("chain", "input_spec", "provenance", "training_notes")}
    state |= {"signals": StoredObject("SignalSet", signals), "validation_mask": validation_mask}
    return StoredObject("FittedPreprocessing", state)


def _migrate_object(stored: StoredObject) -> StoredObject:
    match stored.class_name:
        case "Judge":
            return migrate_judge(stored.state)
        case "Transfer":
            return _migrate_transfer(stored.state)
        case "Strangeness":
            return stored
    return migrate_estimator(stored)


def _migrate_model(state: State) -> State:
    unchanged = [
        "axis",
        "x_unit",
        "y_unit",
        "sample_rate",
        "is_waveform",
        "joins",
        "join_unit",
        "averaged",
    ]
    input_spec = {name: state[name] for name in unchanged}
    input_spec["min_impact_peak"] = state["quietest_impact"]
    return {
        "method": state["method"],
        "chain": state["chain"],
        "input_spec": StoredObject("InputSpec", input_spec),
        "training_notes": state["remarks"],
        "calibrator": state["judge"],
        "transfer": state["transfer"],
        "provenance": _migrate_provenance(state["about"]) if state["about"] else None,
    }


def _migrate_provenance(about: State) -> StoredObject:
    state = {
        "data_name": about["data"],
        "scan_count": about["scans"],
        "specimen_count": about["specimens"],
        "is_simulated": about["simulated"],
        "fingerprint": about["fingerprint"],
        "versions": about["versions"],
        "recipe": about.get("recipe", {}),
        "seed": about.get("seed"),
        "parameters": about.get("settings", {}),
        "blend_weights": about.get("blend", {}),
        "specimen_source": about.get("specimen_source"),
        "excluded_scans": about.get("excluded_scans", []),
        "distinct_y_count": about.get("distinct_targets"),
    }
    return StoredObject("Provenance", state)


def _migrate_transfer(state: State) -> StoredObject:
    fields = {
        "kind": state["kind"],
        "size": state["size"],
        "source_mean": state["new_mean_"],
        "target_mean": state["old_mean_"],
        "components": state.get("directions_"),
        "weights": state.get("weights_"),
        "transformer": state.get("inner_"),
    }
    return StoredObject("InstrumentTransform", fields)
