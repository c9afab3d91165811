"""Draw docs/patterns.png: real FT-IR spectra of five materials, and their dot patterns.

The data are those of Hodgkins et al. 2018, as the R package ir distributes them under CC BY 4.0,
in a table with one absorbance spectrum a row and a ``label`` column:

    python scripts/draw_readme_figure.py lignocellulose-ftir.csv.gz
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import sdp
from sdp.gallery.axis_labels import label_axes
from sdp.gallery.patterns import draw_color_key, draw_pattern
from sdp.patterns.renderer import BANDED_PATTERN
from sdp.utils.plotting import use_plot_style, write_figure
from training.recipes.recipe import load_recipe

CLASSES = ("hardwood", "softwood", "needles", "leaves and grasses", "office paper")
DPI = 200


def plot_overview(classic: sdp.Gallery, banded: sdp.Gallery) -> Figure:
    """Plot a column for each class: one scan, its classic pattern and its banded pattern."""
    signals = classic.signals
    figure = Figure((9, 6), layout="constrained")
    grid = figure.add_gridspec(4, len(CLASSES), height_ratios=[0.6, 1, 1, 0.07])
    max_absorbance = max(signals.values[banded.central_rows[name]].max() for name in CLASSES)
    for column, name in enumerate(CLASSES):
        row = banded.central_rows[name]
        ax = figure.add_subplot(grid[0, column])
        ax.plot(signals.axis, signals.values[row], lw=0.9)
        label_axes(ax, signals)
        ax.set(xticks=[3500, 2500, 1500], ylim=(0, 1.05 * max_absorbance))
        ax.set_title(name.capitalize(), weight="bold")
        ax.tick_params(labelsize=8, labelleft=column == 0)
        ax.yaxis.label.set_visible(column == 0)
        for index, gallery, label in (1, classic, "Classic pattern"), (2, banded, "Banded pattern"):
            pattern_ax = figure.add_subplot(grid[index, column])
            draw_pattern(pattern_ax, gallery.pattern, gallery.filtered[row])
            pattern_ax.set_ylabel("" if column else label)
    draw_color_key(figure.add_subplot(grid[3, 1:-1]), banded.pattern, banded.color_key)
    return figure


def main() -> None:
    """Read the table that the command line names, and write the figure."""
    parser = ArgumentParser(description="Draw docs/patterns.png.")
    parser.add_argument("data", type=Path, help="table of the lignocellulose spectra")
    signals = sdp.read(parser.parse_args().data, x_unit="cm-1", y_unit="absorbance")
    signals = signals.take(np.isin(signals.labels, CLASSES))
    classic = sdp.Gallery(signals, load_recipe("sdp-paper").build_preprocessing(), sdp.DotPattern())
    banded = sdp.Gallery(signals, load_recipe("sdp-densenet").build_preprocessing(), BANDED_PATTERN)
    base_path = Path(__file__).parents[1] / "docs" / "patterns"
    with use_plot_style():
        print(f"Wrote {write_figure(plot_overview(classic, banded), base_path, 'png', DPI)}")


if __name__ == "__main__":
    main()
