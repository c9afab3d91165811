"""The style, the layouts and the file formats of every figure."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.rcsetup import cycler
from matplotlib.textpath import text_to_path

from sdp.exceptions import InputError
from sdp.utils.files import write_atomically

type FigureFormat = Literal["png", "svg", "pdf"]

_CLASS_COLORS = mpl.color_sequences["petroff10"]
CLASS_COLOR_COUNT = len(_CLASS_COLORS)
DEFAULT_DPI = 300
# The width in inches of a figure across two columns of a journal, which is 180 mm.
PAGE_WIDTH = 7.09
_POINTS_PER_INCH = 72
# FreeType cannot render the smallest text below this resolution.
_MIN_DPI = 10
# A PNG of this many pixels needs 2 GB of memory.
_MAX_PIXEL_COUNT = 500_000_000
# Without a date, the same figure gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "SimHei",
    "WenQuanYi Zen Hei",
)


def find_chinese_fonts() -> list[str]:
    """Return the installed fonts that have Chinese glyphs."""
    installed_fonts = get_font_names()
    return [font for font in _CHINESE_FONTS if font in installed_fonts]


@contextmanager
def use_plot_style() -> Iterator[None]:
    """Apply the style to figures that are created and saved in this block. TeX is not parsed."""
    with warnings.catch_warnings(), mpl.rc_context():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        mpl.rcParams.update(
            {
                "font.family": ["DejaVu Sans", *find_chinese_fonts(), "sans-serif"],
                "font.size": 9,
                "axes.titlesize": 9,
                # An automatic position would measure every tick label once more.
                "axes.titley": 1.0,
                "axes.spines.top": False,
                "axes.spines.right": False,
                # These ten colours were optimised for colour vision deficiencies.
                "axes.prop_cycle": cycler(color=_CLASS_COLORS),
                "legend.frameon": False,
                "text.parse_math": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "sdp",
                # Journals require TrueType fonts instead of the default Type 3.
                "pdf.fonttype": 42,
                "savefig.dpi": 130,
            }
        )
        yield


def create_panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.4, 2.4), share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its ``count`` panels, in row-major order.

    Args:
        count: Number of panels.
        columns: The most panels in a row.
        size: Width and height of a panel in inches.
        share_y: Give all panels one y axis.
    """
    columns = min(columns, count)
    row_count = math.ceil(count / columns)
    figure = Figure((size[0] * columns, size[1] * row_count + 0.3), layout="constrained")
    axes = list(figure.subplots(row_count, columns, squeeze=False, sharey=share_y).flat)
    for unused_panel in axes[count:]:
        unused_panel.remove()
    return figure, axes[:count]


def create_fixed_panel(
    width: float, height: float, left: float = 0.65, top: float = 0.2
) -> tuple[Figure, Axes]:
    """Return a figure of one panel with fixed margins, which renders faster than ``create_panels``.

    All arguments are in inches. ``left`` and ``top`` are margins.
    """
    figure = Figure((width, height))
    figure.subplots_adjust(left / width, 0.45 / height, 1 - 0.25 / width, 1 - top / height)
    ax = figure.add_subplot()
    fix_label_positions(ax, left - 0.2)
    return figure, ax


def fix_label_positions(ax: Axes, y_label_distance: float) -> None:
    """Place the axis labels at fixed distances in inches, so that no tick label is measured."""
    ax.locator_params(nbins=5)
    ax.xaxis.set_label_coords(0.5, -0.26 * ax.figure.dpi / ax.bbox.height)
    ax.yaxis.set_label_coords(-y_label_distance * ax.figure.dpi / ax.bbox.width, 0.5)


def create_canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """Return a figure, and invisible axes whose coordinates are inches from its top left corner.

    A grid of many cells is drawn much faster on it than as panels.
    """
    figure = Figure((width, height))
    canvas = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    canvas.set_axis_off()
    return figure, canvas


@lru_cache(maxsize=1024)
def measure_text_width(text: str, size: float = 8) -> float:
    """Return the width in inches of the longest line of ``text``, in a font of ``size`` points."""
    font = FontProperties(size=size)
    widths = [
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
        for line in text.splitlines()
    ]
    return max(widths, default=0) / _POINTS_PER_INCH


def wrap_text(text: str, width: float, size: float = 8, max_lines: int = 3) -> str:
    """Break ``text`` into lines of at most ``width`` inches, and truncate it at ``max_lines``."""
    wrapped, line_length = text.replace("\n", " "), len(text)
    while (excess := measure_text_width(wrapped, size) / width) > 1 and line_length > 2:
        line_length = max(2, int(max(map(len, wrapped.splitlines())) / excess))
        wrapped = textwrap.fill(text, line_length, max_lines=max_lines, placeholder="…")
    return wrapped


def validate_figure_options(file_format: str, dpi: int) -> None:
    """Raise if ``render_figure`` does not support ``file_format`` or ``dpi``."""
    if file_format not in _METADATA:
        raise InputError(f"file_format must be one of {list(_METADATA)}, got {file_format!r}.")
    if dpi < _MIN_DPI:
        raise InputError(f"`dpi` must be at least {_MIN_DPI}, got {dpi}.")


def render_figure(figure: Figure, file_format: FigureFormat, dpi: int = DEFAULT_DPI) -> bytes:
    """Return the content of a file of ``figure``.

    Args:
        figure: The figure.
        file_format: ``png``, ``svg`` or ``pdf``.
        dpi: Pixels per inch of a PNG, and of any raster part of the other formats.

    Raises:
        InputError: An option is invalid, or ``dpi`` would exhaust the memory.
    """
    validate_figure_options(file_format, dpi)
    width, height = figure.get_size_inches()
    max_dpi = int(math.sqrt(_MAX_PIXEL_COUNT / (width * height)))
    if file_format == "png" and dpi > max_dpi:
        raise InputError(
            f"At {dpi} dpi, a figure of {width:.1f} x {height:.1f} inches is too large for a PNG. "
            f"Set `dpi` to at most {max_dpi}, or use the format svg or pdf."
        )
    buffer = io.BytesIO()
    figure.savefig(
        buffer, format=file_format, dpi=min(dpi, max_dpi), metadata=_METADATA[file_format]
    )
    return buffer.getvalue()


def write_figure(figure: Figure, base_path: Path, file_format: FigureFormat, dpi: int) -> Path:
    """Save ``figure`` at ``base_path`` plus the format's extension, and return that path."""
    content = render_figure(figure, file_format, dpi)
    path = base_path.with_name(f"{base_path.name}.{file_format}")
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
    return path
