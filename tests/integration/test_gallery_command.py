"""The command gallery."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from simulated import simulate_mixtures, simulate_spectra, write_signals

from baselines import ViewStack
from sdp import Gallery
from sdp.patterns.renderer import BANDED_PATTERN
from training.densenet.spectral_augmentation import SpectralAugmentation
from training.reports.augmentation_figure import draw_augmented_values

CLASSIC_FIGURES = {"spectra", "lag-gain", "across-classes", "within-classes", "augmentation"}


def list_figures(directory, extension="png"):
    return {path.stem for path in Path(directory).glob(f"*.{extension}")}


@pytest.mark.slow
def test_gallery_writes_every_figure_and_pattern(run_sdp, table):
    output = run_sdp("gallery", table, "--each", "--image-size", 64, "--dpi", 50, "--out", "out")
    names = {"filter-on-off", "banded-across-classes", "banded-within-classes"}
    assert list_figures("out") == CLASSIC_FIGURES | names | {"spectral-augmentation"}
    assert Image.open("out/spectra.png").width == pytest.approx(50 * 180 / 25.4, abs=1)
    pattern = np.array(Image.open("out/patterns/01-ash-ash-0-0.png"))
    assert pattern.shape == (64, 64)
    assert 0.02 < (pattern == 0).mean() < 0.5
    assert "pass --x-unit" in output


@pytest.mark.slow
def test_gallery_without_labels_omits_the_supervised_figures(run_sdp):
    data = write_signals(replace(simulate_spectra(), labels=None), "scans.csv")
    run_sdp("gallery", data, "--dpi", 60, "--out", "out")
    assert list_figures("out") == CLASSIC_FIGURES
    for path in Path("out").glob("*.png"):
        pixels = np.array(Image.open(path).convert("L"))
        assert 0.002 < (pixels < 200).mean() < 0.5, path


def test_gallery_sanitizes_labels_in_file_names_and_escapes_them_in_svg(run_sdp):
    signals = simulate_spectra(("<script>x</script>", "=1+1", "../$a_^$"), specimens=3, scans=1)
    options = "--each", "--method", "sdp-densenet", "--format", "svg", "--x-unit", "nm"
    run_sdp("gallery", write_signals(signals, "scans.csv"), *options, "--out", "out")
    assert len(list_figures("out/banded-patterns", "svg")) == 9
    figure = Path("out/banded-across-classes.svg").read_text()
    assert "<script>" not in figure
    assert "<image" not in figure
    assert "../$a_^$" in figure
    assert "Wavelength (nm)" in figure


def test_gallery_rejects_an_invalid_format_or_dpi(run_sdp_error, table):
    assert "--format" in run_sdp_error("gallery", table, "--format", "gif")
    assert "--dpi" in run_sdp_error("gallery", table, "--dpi", 0)
    error = run_sdp_error("gallery", table, "--method", "sdp-paper", "--dpi", 99999)
    assert "Set --dpi to at most" in error


@pytest.fixture(scope="module")
def regression_gallery():
    return Gallery(simulate_mixtures(), [ViewStack(views=["snv"])], BANDED_PATTERN)


def test_regression_gallery_groups_the_scans_by_target_range(regression_gallery):
    targets = regression_gallery.signals.targets
    groups = regression_gallery.class_rows
    assert len(groups) == 5
    assert sorted(np.concatenate(list(groups.values()))) == list(range(len(targets)))
    for label, rows in groups.items():
        bounds = [float(text) for text in re.split(" to ", label)]
        assert bounds == pytest.approx([targets[rows].min(), targets[rows].max()], rel=1e-2)


def test_filtered_views_have_no_wavelength_key(regression_gallery):
    assert regression_gallery.color_key.label == "Index of the projected value"


def test_spectral_augmentation_draws_deviate_in_proportion_to_noise(regression_gallery):
    original = regression_gallery.prepared[[0, 1]]
    weak, strong = (
        (
            draw_augmented_values(regression_gallery, [0, 1], SpectralAugmentation(0, noise))
            - original
        ).std()
        for noise in (0.1, 0.2)
    )
    assert strong / weak == pytest.approx(2, rel=0.05)
