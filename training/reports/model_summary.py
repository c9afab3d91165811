"""The text that the commands print about a model."""

from collections.abc import Iterator

from baselines.ensemble import format_weights
from sdp.alignment import describe_axis
from sdp.screening import describe_excluded_scans
from sdp.task import Task
from training.data.input_spec import InputSpec
from training.data.provenance import Provenance
from training.model import Model
from training.postprocessing.calibrator import Calibrator


def describe_model(model: Model) -> Iterator[str]:
    """Yield lines on the method, its input and its provenance, then ``describe_training``."""
    provenance = model.provenance
    description = provenance.recipe.get("description", "") if provenance else ""
    yield f"Method: {model.method}. {description}"
    yield from _describe_input_spec(model.input_spec)
    if model.calibrator and model.classes_ is not None:
        yield f"{len(model.classes_)} classes: {', '.join(model.classes_)}"
    if provenance:
        yield from _describe_provenance(provenance)
    yield from describe_training(model)


def describe_training(model: Model) -> Iterator[str]:
    """Yield lines on the task, the specimens, the validation metrics and the label issues."""
    provenance, calibrator = model.provenance, model.calibrator
    if provenance:
        if provenance.distinct_y_count and calibrator:
            yield _describe_task(calibrator.task, provenance.distinct_y_count)
        if provenance.specimen_source:
            yield provenance.specimen_source
        if provenance.excluded_scans:
            yield describe_excluded_scans(provenance.excluded_scans)
        if provenance.blend_weights:
            yield f"Blend: {format_weights(provenance.blend_weights)}"
    if calibrator and calibrator.validation_metrics:
        metrics = _format_validation_metrics(calibrator)
        yield f"On held-out specimens, which were also used for tuning: {metrics}"
    yield from model.notes
    if calibrator:
        yield from _describe_label_issues(calibrator)


def _describe_input_spec(spec: InputSpec) -> Iterator[str]:
    yield f"Axis: {describe_axis(spec.axis)} {spec.x_unit or '(unit not stated)'}"
    yield f"Quantity: {spec.y_unit or 'not stated'}"
    if spec.joins:
        joins = ", ".join(f"{join:g}" for join in spec.joins)
        yield f"New scans are spliced at {joins} {spec.join_unit or spec.x_unit or ''}".strip()
    if spec.averaged:
        yield "The replicate scans of each new specimen are averaged"


def _describe_provenance(provenance: Provenance) -> Iterator[str]:
    suffix = " (simulated)" if provenance.is_simulated else ""
    yield (
        f"Trained on {provenance.scan_count} scans of {provenance.specimen_count} specimens "
        f"from {provenance.data_name}{suffix}"
    )
    if provenance.excluded_names:
        yield f"Excluded by name: {', '.join(provenance.excluded_names)}"
    yield f"Fingerprint of the data: {provenance.fingerprint}"
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    yield f"Library versions: {versions}"


def _describe_task(task: Task, distinct_y_count: int) -> str:
    if task == Task.CLASSIFICATION:
        return f"Task: classification into {distinct_y_count} classes."
    return (
        f"Task: regression on {distinct_y_count} distinct target values. "
        "If they are class codes, name their column with `columns.label`."
    )


def _format_validation_metrics(calibrator: Calibrator) -> str:
    metrics = calibrator.validation_metrics.items()
    if calibrator.task == Task.REGRESSION:
        return ", ".join(f"{unit} RMSE {value:.3g}" for unit, value in metrics)
    return ", ".join(f"{unit} accuracy {value:.1%}" for unit, value in metrics)


def _describe_label_issues(calibrator: Calibrator) -> Iterator[str]:
    is_regression = calibrator.task == Task.REGRESSION
    name = "target" if is_regression else "label"
    value_format = ".6g" if is_regression else ""
    for issue in calibrator.label_issues:
        yield (
            f"Check specimen {issue.specimen}: its {name} is {issue.stated:{value_format}}, but "
            f"its out-of-fold prediction is {issue.predicted:{value_format}}."
        )
