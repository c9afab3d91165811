"""The confusion matrix as a figure, with class names on both sides."""

import math

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from sdp.utils.plotting import create_canvas, measure_text_width, wrap_text

_FONT_SIZE = 8
# Lengths in inches.
_MIN_CELL_SIDE = 0.22
_MIN_MATRIX_SIDE = 1.5
_MAX_NAME_WIDTH = 2.6
_AXIS_LABEL_SPACE = 0.28
_TITLE_HEIGHT = 0.26
_PADDING = 0.05
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def plot_confusion_matrix(counts: pd.DataFrame, title: str = "") -> Figure:
    """Plot counts with true classes as rows and predicted classes as columns.

    A cell is blue if its two classes are the same, and orange otherwise. Its shade is its fraction
    of the row.
    """
    row_names, column_names = (
        [wrap_text(str(name), _MAX_NAME_WIDTH, max_lines=1) for name in names]
        for names in counts.axes
    )
    values = counts.to_numpy()
    row_count, column_count = values.shape
    count_width = measure_text_width(str(values.max())) + _PADDING
    side = max(_MIN_CELL_SIDE, _MIN_MATRIX_SIDE / max(values.shape), count_width)
    name_width = max(map(measure_text_width, column_names))
    is_rotated = name_width > side - _PADDING
    left = _AXIS_LABEL_SPACE + max(map(measure_text_width, row_names)) + _PADDING
    top = _TITLE_HEIGHT if title else _PADDING
    right, bottom = left + column_count * side, top + row_count * side
    name_height = name_width * math.sin(math.pi / 4) + 0.1 if is_rotated else 0.15
    width = max(right, left + measure_text_width(title, 9) * 1.2) + _PADDING
    height = bottom + name_height + _AXIS_LABEL_SPACE

    figure, canvas = create_canvas(width, height)
    xs, ys = left + side * np.arange(column_count + 1), top + side * np.arange(row_count + 1)
    grid = [[(x, top), (x, bottom)] for x in xs] + [[(left, y), (right, y)] for y in ys]
    canvas.add_collection(LineCollection(grid, colors="0.85", lw=0.5), autolim=False)
    squares, colors = [], []
    for row, column in np.argwhere(values):
        shade = 0.15 + 0.7 * values[row, column] / values[row].sum()
        is_correct = counts.index[row] == counts.columns[column]
        squares.append((xs[column], ys[row]) + side * _CORNERS)
        colors.append(mpl.colormaps["Blues" if is_correct else "Oranges"](shade))
        canvas.text(
            xs[column] + side / 2,
            ys[row] + side / 2,
            str(values[row, column]),
            {"ha": "center", "va": "center_baseline", "size": _FONT_SIZE},
            color="white" if shade > 0.65 else "black",
        )
    canvas.add_collection(PolyCollection(squares, facecolors=colors), autolim=False)

    for name, y in zip(row_names, ys + side / 2, strict=False):
        canvas.text(left - _PADDING, y, name, ha="right", va="center_baseline", size=_FONT_SIZE)
    rotated = {"ha": "right", "va": "center_baseline", "rotation": 45, "rotation_mode": "anchor"}
    alignment = rotated if is_rotated else {"ha": "center", "va": "top"}
    for name, x in zip(column_names, xs + side / 2, strict=False):
        canvas.text(x, bottom + 0.07, name, alignment, size=_FONT_SIZE)
    canvas.text(_PADDING, (top + bottom) / 2, "True class", rotation=90, va="center")
    canvas.text((left + right) / 2, height - _PADDING, "Predicted class", ha="center", va="bottom")
    canvas.text(left, _PADDING, title, va="top", weight="bold")
    return figure
