import numpy as np
import torch

from sdp import Augmentation


def test_apply_rotates_and_crops():
    dots = torch.tensor([[0.5 + 0j]] * 4)
    parameters = torch.tensor([[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 1, -1]])
    augmented_dots = Augmentation(rotation=90, crop=0.5).apply(dots, parameters)
    np.testing.assert_allclose(augmented_dots[:, 0], [0.5, 0.5j, 1, 1j], atol=1e-6)
