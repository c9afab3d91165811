"""The split of format 2's ``Judge`` into the records of format 3."""

from training.serialization.tree import State, StoredObject


def migrate_judge(state: State) -> StoredObject:
    """Return the calibrator with the state of a ``Judge``."""
    is_regression = state["classes_"] is None
    references = {
        "values": state["references_"],
        "specimen_names": state["names_"],
        "y": state["truth_"],
        "out_of_fold_scores": state["held_out_"],
    }
    issue_fields = "specimen", "stated", "predicted", "score"
    fields = {
        "level": state["level"],
        "is_waveform": state["strangeness_"].state["waveforms"],
        "references": StoredObject("ReferenceLibrary", references),
        "reference_spacing": state["spacing_"],
        "novelty_detector": _migrate_strangeness(state["strangeness_"].state),
        "screen": StoredObject("ScanScreen", state["screen_"]),
        "thresholds": [
            _migrate_thresholds(state, index, is_regression)
            for index in range(len(state["promises_"]))
        ],
        "validation_metrics": {
            name.split()[0]: value for name, value in state["validation_"].items()
        },
        "label_issues": [
            StoredObject("LabelIssue", dict(zip(issue_fields, row, strict=True)))
            for row in zip(*state["suspects_"].values(), strict=True)
        ],
    }
    if is_regression:
        return StoredObject("RegressionCalibrator", fields | {"target_range": state["span_"]})
    fields["classes"] = state["classes_"]
    fields["genera"] = state["genera_"]
    fields["shape_classifier"] = state["shape_classifier_"]
    return StoredObject("ClassificationCalibrator", fields)


def _migrate_thresholds(state: State, index: int, is_regression: bool) -> StoredObject:
    limits = state["promises_"][index]
    if is_regression:
        conformal = StoredObject("ConformalRegressor", {"half_width": limits["margin"]})
    else:
        conformal = StoredObject(
            "ConformalClassifier",
            {"inverse_temperature": limits["sharpness"], "min_probability": limits["margin"]},
        )
    fields = {
        "scan_count": limits["scans"],
        "specimen_count": limits["specimens"],
        "conformal": conformal,
        "max_neighbor_distance": limits["most_remote"],
        "max_nonconformity": limits["most_misfit"],
        "max_scale_deviations": state["scale_limits_"][index],
        "min_claim_margins": state["claim_thresholds_"][index],
    }
    return StoredObject("Thresholds", fields)


def _migrate_strangeness(state: State) -> StoredObject:
    space_fields = "axes", "centroids", "precision", "membership_weights"
    fields = {
        "views": [
            StoredObject("StandardizedView", {"view": view, "mean": mean, "scale": scale})
            for view, (mean, scale) in zip(state["views_"], state["scales_"], strict=True)
        ],
        "spaces": [
            StoredObject("DiscriminantSpace", dict(zip(space_fields, space, strict=True)))
            for space in state["spaces_"]
        ],
        "feature_means": state["middle_"],
        "feature_scales": state["unit_"],
    }
    return StoredObject("NoveltyDetector", fields)
