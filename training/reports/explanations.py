"""The page, the figures and the tables that explain a model's network."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.files import validate_output_path, write_atomically
from sdp.utils.plotting import use_plot_style
from training.data.input_spec import InputSpec
from training.densenet.explanations import (
    Explanations,
    GroupExplanation,
    explain_network,
    extract_network_chain,
)
from training.model import Model
from training.postprocessing.occlusion import select_strongest_bands
from training.reports.evidence_findings import format_number
from training.reports.explanation_figures import (
    MAX_PLOTTED_VIEW_COUNT,
    plot_attribution,
    plot_embedding,
    plot_grad_cam,
)
from training.reports.pages import encode_figure, render_page
from training.reports.tables import write_table

PAGE_NAME = "explanations.html"
OUTPUT_NAMES = (
    PAGE_NAME,
    "grad-cam.png",
    "attribution.png",
    "attribution.csv",
    "embedding.png",
    "embedding.csv",
)
_LISTED_BAND_COUNT = 3


def write_explanations(
    model: Model, signals: SignalSet | Iterable[SignalSet], output_directory: str | Path
) -> Explanations:
    """Write Grad-CAM, the attribution to the axis and the embedding of the model's network.

    The files are ``explanations.html``, ``grad-cam.png``, and ``attribution`` and ``embedding``
    as both PNG and CSV. Earlier files of those names are replaced.

    Args:
        model: A model with a network, or a blend that has one as a member.
        signals: A ``SignalSet``, or an iterable of them. At most 500 scans are sampled. Their
            labels or targets, if they have any, colour the embedding.
        output_directory: It is created if it is missing.

    Returns:
        The values behind the figures, with ``notes`` on what was left out.

    Raises:
        InputError: The model has no network, its backbone has no feature map, or no scan is valid.
    """
    directory = Path(output_directory)
    # This raises for a model without a network before the directory is created.
    extract_network_chain(model)
    for name in OUTPUT_NAMES:
        validate_output_path(directory / name)
    explanations = explain_network(model, signals)
    spec = model.input_spec
    attribution = tabulate_attribution(explanations.groups, spec)
    write_table(attribution, directory / "attribution.csv")
    write_table(explanations.embedding, directory / "embedding.csv")
    with use_plot_style():
        figures = {
            "grad-cam": plot_grad_cam(explanations.groups),
            "attribution": plot_attribution(attribution, explanations.baseline, spec, model.task),
            "embedding": plot_embedding(explanations.embedding, model.task),
        }
        for name, figure in figures.items():
            with write_atomically(directory / f"{name}.png") as temporary_path:
                figure.savefig(temporary_path)
        page = render_page(
            "explanations.html",
            model=model,
            explanations=explanations,
            figures={name: encode_figure(figure) for name, figure in figures.items()},
            bands={group.name: _list_bands(group, spec.axis) for group in explanations.groups},
            is_regression=model.task == Task.REGRESSION,
            max_view_count=MAX_PLOTTED_VIEW_COUNT,
            format_number=format_number,
        )
    with write_atomically(directory / PAGE_NAME) as temporary_path:
        temporary_path.write_text(page, encoding="utf-8")
    return explanations


def tabulate_attribution(groups: list[GroupExplanation], spec: InputSpec) -> pd.DataFrame:
    """Return a row for each group and band, with the mean and the deviation of its effects."""
    tables = []
    for group in groups:
        low, high = spec.axis[group.bands].T
        columns = {
            "prediction": group.name,
            "low": low,
            "center": spec.axis[group.bands.sum(axis=1) // 2],
            "high": high,
            "x_unit": spec.x_unit or "",
            "attribution": group.effects.mean(axis=0),
            "attribution_std": group.effects.std(axis=0),
            "scan_count": len(group.effects),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _list_bands(group: GroupExplanation, axis: np.ndarray) -> list[tuple[float, ...]]:
    """Return the ends on ``axis`` and the mean effect of the group's strongest disjoint bands."""
    effects = group.effects.mean(axis=0)
    indices = select_strongest_bands(effects, _LISTED_BAND_COUNT)
    return [(*axis[group.bands[index]], effects[index]) for index in indices]
