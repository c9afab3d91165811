import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sdp import Augmentation, DotPattern, InputError
from sdp.patterns.augmentation import sample_augmentation_parameters
from sdp.patterns.renderer import BANDED_PATTERN

PATTERNS = st.builds(
    DotPattern,
    lag=st.integers(0, 12),
    gain=st.floats(0, 60),
    arms=st.integers(1, 8),
    image_size=st.integers(16, 90),
    dot_size=st.integers(1, 7),
)


def compute_reference_dots(values, pattern):
    """Return the dots of the paper's equation 1, computed one at a time."""
    dots = []
    for arm in range(pattern.arms):
        for sign in (1, -1):
            for index in range(len(values) - pattern.lag):
                offset = sign * pattern.gain * values[index + pattern.lag]
                angle = math.radians(360 * arm / pattern.arms + offset)
                dots.append((values[index] * math.cos(angle), values[index] * math.sin(angle)))
    return dots


def rasterize_reference_dot(dot, pattern, perturbation):
    """Return a mask of the pixels within the dot's radius of its centre, rounded to the grid."""
    x, y = dot
    radius = pattern.dot_size / 2
    scale = (pattern.image_size - pattern.dot_size) / 2
    rows, columns = np.mgrid[: pattern.image_size, : pattern.image_size] + 0.5
    center_column = round((1 + x) * scale + perturbation[0]) + radius
    center_row = round((1 - y) * scale + perturbation[1]) + radius
    return np.hypot(columns - center_column, rows - center_row) <= radius


@given(PATTERNS, st.integers(0, 999))
def test_compute_dots_matches_the_papers_equation(pattern, seed):
    values = np.random.default_rng(seed).random(20)
    dots = torch.view_as_real(pattern.compute_dots(torch.tensor(values[None])))[0]
    np.testing.assert_allclose(dots, compute_reference_dots(values, pattern), atol=1e-5)


@given(PATTERNS, st.integers(0, 999))
def test_render_matches_a_reference_rasterizer_at_every_pixel(pattern, seed):
    values = np.r_[1.0, 0.0, np.random.default_rng(seed).random(14)]
    image = pattern.render(torch.tensor(values[None]))[0].numpy()
    # A dot exactly between two pixels may be rounded either way.
    perturbations = [(x, y) for x in (-1e-4, 1e-4) for y in (-1e-4, 1e-4)]
    masks = np.array(
        [
            [rasterize_reference_dot(dot, pattern, perturbation) for perturbation in perturbations]
            for dot in compute_reference_dots(values, pattern)
        ]
    )
    assert set(np.unique(image)) <= {0, 255}
    assert (image[masks.all(axis=1).any(axis=0)] == 255).all()
    assert (image[~masks.any(axis=(0, 1))] == 0).all()


def test_render_of_a_batch_equals_that_of_its_rows():
    values = torch.rand(5, 40)
    expected = torch.cat([DotPattern().render(row[None]) for row in values])
    assert torch.equal(DotPattern().render(values), expected)


@pytest.mark.parametrize("pattern", [DotPattern(), BANDED_PATTERN], ids=["classic", "banded"])
def test_render_accepts_arrays_lists_and_a_single_spectrum(pattern):
    values = np.random.default_rng(0).random((3, 144))
    expected = pattern.render(torch.tensor(values))
    assert expected.any()
    torch.testing.assert_close(pattern.render(values), expected)
    torch.testing.assert_close(pattern.render(values.tolist()), expected)
    torch.testing.assert_close(pattern.render(values[1]), expected[1])


@pytest.mark.filterwarnings("error")
def test_render_accepts_a_read_only_array_with_negative_strides():
    values = np.random.default_rng(0).random((3, 40))[:, ::-1]
    values.flags.writeable = False
    expected = DotPattern().render(torch.tensor(values.copy()))
    assert torch.equal(DotPattern().render(values), expected)


def test_rasterize_ignores_dots_outside_the_image():
    dots = torch.tensor([[1.5 + 0j, -1.5 + 0j, 0.3 + 9j, -9j, 40 + 40j]])
    assert not DotPattern().rasterize(dots).any()


def test_rendering_stays_on_the_device_of_the_spectra():
    pattern = DotPattern()
    dots = pattern.compute_dots(torch.rand(2, 30, device="meta"))
    dots = Augmentation().apply(dots, sample_augmentation_parameters(2, device=dots.device))
    assert pattern.rasterize(dots).device.type == "meta"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_render_on_gpu_matches_cpu():
    values = torch.rand(8, 255)
    is_different = DotPattern().render(values.cuda()).cpu() != DotPattern().render(values)
    assert is_different.float().mean() < 1e-4


def test_render_raises_if_channel_count_does_not_exceed_lag():
    with pytest.raises(InputError, match=r"10 channels .* lag of 10"):
        DotPattern(lag=10).render(torch.rand(1, 10))
