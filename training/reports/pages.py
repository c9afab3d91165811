"""Rendering of self-contained HTML pages."""

import base64
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from sdp.utils.plotting import render_figure
from training.reports.flags import format_flags

# The resolution of any raster part of an SVG.
RASTER_DPI = 130


def render_page(template_name: str, **context: Any) -> str:
    """Return the HTML of a template, with all text in ``context`` escaped."""
    template = _get_environment().get_template(template_name)
    return template.render(version=version("sdp-spectra"), **context)


def encode_figure(figure: Figure) -> str:
    """Return ``figure`` as a data URL. SVG keeps text, so the browser finds a font for it."""
    return encode_svg(render_figure(figure, "svg", RASTER_DPI))


def encode_svg(content: bytes) -> str:
    """Return the content of an SVG file as a data URL."""
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["format_flags"] = format_flags
    return environment
