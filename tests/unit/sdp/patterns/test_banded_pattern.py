"""The banded variant of the dot pattern."""

import pytest
import torch

from sdp import DotPattern


def test_banded_pattern_depends_on_position_unlike_the_classic_one():
    early, late = torch.full((2, 1, 144), 0.5)
    early[0, 30], late[0, 102] = 1, 1
    classic, banded = DotPattern(lag=2), DotPattern(2, 30, 6, 64, 4, banded=True)
    assert torch.equal(classic.render(early), classic.render(late))
    change = (banded.render(early) - banded.render(late)).abs().sum(dim=-1)[0]
    # Those values belong to the arms at 60 and 240 degrees.
    assert change[:32, 32:].max() > 20 < change[32:, :32].max()
    assert change[40:, 40:].max() < 1


def test_gaussian_dot_is_linear_in_a_subpixel_shift():
    pattern, values = DotPattern(2, 30, 6, 64, 4, banded=True), torch.full((1, 144), 0.5)
    small, twice = (pattern.render(values + d) - pattern.render(values) for d in (1e-3, 2e-3))
    assert twice.norm() / small.norm() == pytest.approx(2, rel=0.02)
