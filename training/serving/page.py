"""The HTML of the server's page."""

from importlib.metadata import version

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from sdp.alignment import describe_axis
from sdp.task import Task
from training.reports.evidence_case import MAX_FIELD_LENGTH
from training.reports.evidence_findings import format_number
from training.reports.flags import format_flags
from training.serving.api import MAX_TEXT_LENGTH
from training.serving.explore_routes import MAX_GAIN
from training.serving.service import ModelService
from training.serving.settings import ServerSettings


def render_main_page(service: ModelService, settings: ServerSettings) -> str:
    """Return the page of ``service``, with all of the model's text escaped."""
    loader = ChoiceLoader([PackageLoader(__package__), PackageLoader("training.reports", ".")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    model, references = service.model, service.calibration.references
    y = references.y.tolist()
    indices = sorted(range(len(y)), key=y.__getitem__)
    is_regression = model.task == Task.REGRESSION
    y_texts = list(map(format_number, y)) if is_regression else y
    return environment.get_template("page.html").render(
        model=model,
        model_digest=service.model_digest,
        is_regression=is_regression,
        axis=describe_axis(references.axis),
        validation=service.calibration.describe_validation(),
        notes=list(map(format_flags, model.notes)),
        references=[(index, y_texts[index], references.samples[index]) for index in indices],
        settings=settings,
        max_field_length=MAX_FIELD_LENGTH,
        max_text_length=MAX_TEXT_LENGTH,
        max_gain=MAX_GAIN,
        version=version("sdp-spectra"),
    )
