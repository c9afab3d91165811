"""The tables, the heat map and the findings of parameter sweeps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from sdp.task import Task
from sdp.utils.plotting import create_panels
from training.comparison.metrics import PRIMARY_METRICS
from training.comparison.sweep import Sweep, format_candidate, list_candidates

HEAT_MAP_CAPTION = (
    "Validation score of each candidate, averaged over the folds. An outline marks the "
    "candidates that were selected. The best scores are optimistically biased by that selection."
)


def tabulate_sweeps(sweeps: dict[str, Sweep]) -> pd.DataFrame:
    """Return the table of ``sweep.csv``, with a row for each method, fold and candidate."""
    parameter_rows, score_rows = [], []
    for method, sweep in sweeps.items():
        candidates, best_indices = sweep.candidates, sweep.best_indices
        for fold_index, index in np.ndindex(sweep.scores.shape):
            values = {f"param_{name}": str(value) for name, value in candidates[index].items()}
            parameter_rows.append({"method": method, "fold": sweep.folds[fold_index], **values})
            row: dict[str, object] = {
                f"validation_{PRIMARY_METRICS[sweep.task]}": sweep.scores[fold_index, index]
            }
            if sweep.task == Task.CLASSIFICATION:
                row["validation_log_loss"] = sweep.log_losses[fold_index, index]
            row["selected"] = index == best_indices[fold_index]
            row["error"] = sweep.errors.get((fold_index, index), "")
            score_rows.append(row)
    return pd.DataFrame(parameter_rows).join(pd.DataFrame(score_rows))


def tabulate_selected_candidates(sweep: Sweep) -> pd.DataFrame:
    """Return a row of text for each fold, with the selected values and their validation score."""
    rows = []
    for fold, scores, index in zip(sweep.folds, sweep.scores, sweep.best_indices, strict=True):
        values = {name: str(value) for name, value in sweep.candidates[index].items()}
        score = _format_score(scores[index], sweep.task)
        rows.append({"Fold": str(fold), **values, f"Validation {_name_metric(sweep)}": score})
    return pd.DataFrame(rows)


def describe_sweep(method: str, sweep: Sweep) -> Iterator[str]:
    """Yield sentences on the selected candidates, and on those that failed."""
    candidates = sweep.candidates
    selections = []
    for index, count in pd.Series(sweep.best_indices).value_counts().items():
        text = format_candidate(candidates[index])
        if len(sweep.folds) > 1:
            text += f" in {count} of {len(sweep.folds)} folds"
        selections.append(text)
    yield (
        f"{method}: of {len(candidates)} candidates, the validation rows selected "
        f"{'; '.join(selections)}."
    )
    if sweep.errors:
        first_key = min(sweep.errors)
        yield (
            f"{method}: {len(sweep.errors)} of the sweep's {sweep.scores.size} fits failed, "
            f"such as {format_candidate(candidates[first_key[1]])}: {sweep.errors[first_key]}"
        )


def plot_sweep(sweep: Sweep) -> Figure:
    """Plot a heat map of the first two parameters, with a panel for each value of the others."""
    parameters = list(sweep.grid.items())
    if len(parameters) == 1:
        parameters.insert(0, ("", [""]))
    (row_name, row_values), (column_name, column_values), *panel_parameters = parameters
    panels = list_candidates(dict(panel_parameters))
    shape = len(row_values), len(column_values), len(panels)
    scores = np.ma.masked_invalid(sweep.scores).mean(axis=0).reshape(shape)
    counts = np.bincount(sweep.best_indices, minlength=scores.size).reshape(shape)
    padding = 0 if scores.max() > scores.min() else 0.01
    norm = Normalize(scores.min() - padding, scores.max() + padding)
    size = 1.3 + 0.85 * len(column_values), 0.8 + 0.6 * len(row_values)
    figure, axes = create_panels(len(panels), size=size)
    for index, (ax, panel) in enumerate(zip(axes, panels, strict=True)):
        image = _draw_cells(ax, sweep, scores[..., index], counts[..., index], norm)
        ax.set_xticks(range(len(column_values)), map(str, column_values))
        ax.set_yticks(range(len(row_values)), map(str, row_values))
        ax.set(title=format_candidate(panel), xlabel=column_name, ylabel=row_name)
    tick_format = PercentFormatter(1) if sweep.task == Task.CLASSIFICATION else None
    figure.colorbar(image, ax=axes, label=f"Validation {_name_metric(sweep)}", format=tick_format)
    return figure


def _draw_cells(
    ax: Axes, sweep: Sweep, scores: np.ma.MaskedArray, counts: np.ndarray, norm: Normalize
) -> AxesImage:
    # The best scores are bright for either metric.
    color_map = "viridis_r" if sweep.task == Task.REGRESSION else "viridis"
    image = ax.imshow(scores, color_map, norm, aspect="auto", interpolation="none")
    for row, column in np.ndindex(scores.shape):
        score = scores[row, column]
        if score is np.ma.masked:
            ax.text(column, row, "failed", ha="center", va="center")
            continue
        text = _format_score(float(score), sweep.task)
        green = image.cmap(norm(score))[1]
        color = "k" if green > 0.55 else "w"
        if counts[row, column]:
            corner = column - 0.47, row - 0.46
            ax.add_patch(Rectangle(corner, 0.94, 0.92, fill=False, edgecolor=color, lw=2))
            if len(sweep.folds) > 1:
                text += f"\n{counts[row, column]} of {len(sweep.folds)}"
        ax.text(column, row, text, ha="center", va="center", color=color)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return image


def _name_metric(sweep: Sweep) -> str:
    return "RMSE" if sweep.task == Task.REGRESSION else "accuracy"


def _format_score(score: float, task: Task) -> str:
    return f"{score:.3g}" if task == Task.REGRESSION else f"{score:.1%}"
