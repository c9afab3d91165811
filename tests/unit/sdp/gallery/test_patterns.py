"""Vector dot patterns, their colours and their key."""

import io
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation
from simulated import simulate_spectra

from sdp import DotPattern, InputError
from sdp.gallery.patterns import (
    PatternPanel,
    get_dot_colors,
    locate_dots,
    make_color_key,
    plot_pattern_grid,
)
from sdp.patterns.renderer import BANDED_PATTERN
from sdp.utils.plotting import measure_text_width, render_figure, use_plot_style, wrap_text

VALUES = np.random.default_rng(0).random(144)
# Machado, Oliveira and Fernandes (2009), at severity 1, for linear RGB.
VISION_MATRICES = {
    "normal": np.eye(3),
    "protanopia": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deuteranopia": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.011820, 0.042940, 0.968881],
    ],
    "tritanopia": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.303900],
    ],
    "achromatopsia": [[0.2126, 0.7152, 0.0722]] * 3,
}
RGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)


@pytest.fixture(autouse=True)
def _use_plot_style():
    with use_plot_style():
        yield


def simulate_cielab(colors, vision):
    """Return the CIELAB coordinates of sRGB ``colors``, as they appear with ``vision``."""
    linear = np.where(colors > 0.04045, ((colors + 0.055) / 1.055) ** 2.4, colors / 12.92)
    seen = (linear @ np.transpose(VISION_MATRICES[vision])).clip(0, 1)
    xyz = seen @ RGB_TO_XYZ.T / RGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.c_[116 * y - 16, 500 * (x - y), 200 * (y - z)]


def plot_one(pattern, values=VALUES, **keywords):
    return plot_pattern_grid(pattern, [[PatternPanel(locate_dots(pattern, values))]], **keywords)


@pytest.mark.parametrize("vision", VISION_MATRICES)
def test_banded_colors_stay_ordered_and_distinct_with_color_blindness(vision):
    colors = get_dot_colors(BANDED_PATTERN)[: BANDED_PATTERN.points, :3]
    lab = simulate_cielab(colors, vision)
    assert (np.diff(lab[:, 0]) > 0).all()
    arm_colors = lab.reshape(BANDED_PATTERN.arms, -1, 3).mean(axis=1)
    white = np.array([100, 0, 0])
    # A difference of 2.3 is just noticeable.
    assert min(np.linalg.norm(a - b) for a, b in combinations([*arm_colors, white], 2)) > 10


@pytest.mark.parametrize("pattern", [DotPattern(), BANDED_PATTERN], ids=["classic", "banded"])
def test_svg_has_one_vector_shape_at_each_coordinate_of_the_renderer(pattern):
    root = ElementTree.fromstring(render_figure(plot_one(pattern), "svg"))
    assert root.find(".//{*}image") is None
    shapes = root.iterfind(".//{*}use")
    actual = np.array([complex(float(item.get("x")), -float(item.get("y"))) for item in shapes])
    expected = locate_dots(pattern, VALUES)
    actual, expected = actual - actual.mean(), expected - expected.mean()
    np.testing.assert_allclose(actual / actual.std(), expected / expected.std(), atol=1e-4)


def test_vector_pattern_covers_the_pixels_of_the_renderer():
    pattern = DotPattern(arms=3, image_size=100, dot_size=4)
    figure = plot_one(pattern)
    frame = (
        figure.axes[0].patches[0].get_window_extent().transformed(figure.dpi_scale_trans.inverted())
    )
    image = Image.open(io.BytesIO(render_figure(figure, "png", 300))).convert("L")
    # The frame is 1.05 radii wide, and the renderer's image 100 / 96.
    x0, y0, x1, y1 = 300 * frame.expanded(100 / 96 / 1.05, 100 / 96 / 1.05).extents
    box = x0, image.height - y1, x1, image.height - y0
    actual = np.array(image.resize((100, 100), Image.Resampling.BOX, box)) < 128
    expected = pattern.picture(VALUES) < 128
    assert (actual <= binary_dilation(expected, np.ones((3, 3)))).all()
    assert (actual & expected).sum() / (actual | expected).sum() > 0.85


def test_pdf_has_no_raster_image_or_type_3_font_and_is_reproducible():
    key = make_color_key(BANDED_PATTERN, None)
    first, second = (render_figure(plot_one(BANDED_PATTERN, key=key), "pdf") for _ in range(2))
    assert first == second
    assert b"/Subtype /Image" not in first
    assert b"/Type3" not in first


def test_color_key_gives_the_axis_interval_of_each_arm():
    signals = replace(simulate_spectra(), axis=np.linspace(1000, 1600, 60), x_unit="nm")
    key_ax = plot_one(BANDED_PATTERN, key=make_color_key(BANDED_PATTERN, signals)).axes[1]
    assert key_ax.get_xlabel() == "Wavelength (nm)"
    labels = [label.get_text() for label in key_ax.get_xticklabels()]
    assert labels == [str(value) for value in range(1000, 1601, 100)]
    # The colours of the key's second interval are those of the dots around 60 degrees.
    angles = np.degrees(np.angle(locate_dots(BANDED_PATTERN, np.full(144, 0.1))))
    dot_colors = get_dot_colors(BANDED_PATTERN)[abs(angles - 60) < 10]
    mesh = key_ax.collections[0]
    key_colors = mesh.to_rgba(mesh.get_array())[0, 24:48]
    np.testing.assert_allclose(dot_colors, np.tile(key_colors, (2, 1)))


def test_png_size_follows_dpi_and_is_bounded():
    figure = plot_one(BANDED_PATTERN)
    low, high = (Image.open(io.BytesIO(render_figure(figure, "png", dpi))) for dpi in (50, 400))
    assert high.width == pytest.approx(8 * low.width, abs=8)
    assert high.info["dpi"][0] == pytest.approx(400, abs=0.1)
    with pytest.raises(InputError, match="Set `dpi` to at most"):
        render_figure(figure, "png", 100_000)
    with pytest.raises(InputError, match="file_format must be one of"):
        render_figure(figure, "jpeg")


@pytest.mark.parametrize("text", ["Flavoparmelia baltimorensis", "W" * 300, "a b " * 99, "i", ""])
def test_wrapped_text_fits_its_width(text):
    wrapped = wrap_text(text, 1.0)
    assert measure_text_width(wrapped) <= 1.0
    assert wrapped.count("\n") < 3
    assert wrapped.split() == text.split() or wrapped.endswith("…")
