"""A linear discriminant from the values to the outputs, which bypasses the image."""

from typing import override

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor, nn

from baselines.linear_model.lda import convert_shrinkage_to_penalty
from baselines.linear_model.ridge import fit_linear_path
from sdp.task import Task

_SHRINKAGE = 0.3
_LABEL_SMOOTHING = 0.05
_INVERSE_TEMPERATURES = np.geomspace(1e-4, 3, 30)
# On a larger data set, the network needs less help.
_FULL_WEIGHT_ROW_COUNT = 1000


class SkipPath(nn.Module):
    """Averages a network's logits with those of a shrinkage LDA on the same inputs.

    It is fitted in closed form and takes no part in the training loss. The two models therefore
    make partly different errors, which the average reduces.

    Attributes:
        weight: The discriminant's coefficients, of shape (classes, inputs).
        bias: Its intercepts.
        fraction: Its weight in the average, which is 0 before ``fit``.
    """

    def __init__(self, input_count: int, class_count: int) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.zeros(class_count, input_count))
        self.bias = nn.Buffer(torch.zeros(class_count))
        self.fraction = nn.Buffer(torch.zeros(()))

    def fit(self, inputs: np.ndarray, y: np.ndarray, max_fraction: float) -> None:
        """Fit the discriminant to the class indices ``y``.

        Above 1,000 rows, ``fraction`` falls from ``max_fraction`` with the root of their number.
        """
        class_ids, y = np.unique(y, return_inverse=True)
        mean = inputs.mean(axis=0, dtype=float)
        penalty = convert_shrinkage_to_penalty(_SHRINKAGE, inputs.shape[1])
        path = fit_linear_path(inputs - mean, y, Task.CLASSIFICATION, np.array([penalty]))
        weights = path.weights[0]
        intercepts = path.intercepts[0, 0] - mean @ weights
        factor = _select_inverse_temperature(inputs @ weights + intercepts, y)
        self.weight[class_ids] = torch.tensor(factor * weights.T).to(self.weight)
        self.bias[class_ids] = torch.tensor(factor * intercepts).to(self.bias)
        self.fraction.fill_(max_fraction * min(1.0, _FULL_WEIGHT_ROW_COUNT / len(y)) ** 0.5)

    @override
    def forward(self, inputs: Tensor, logits: Tensor) -> Tensor:
        """Return the weighted average of ``logits`` and the discriminant's logits of ``inputs``."""
        return logits.lerp(nn.functional.linear(inputs, self.weight, self.bias), self.fraction)


def _select_inverse_temperature(scores: np.ndarray, y: np.ndarray) -> float:
    """Return the factor that gives ``scores`` the scale of logits trained with label smoothing."""
    class_count = scores.shape[1]
    targets = (1 - _LABEL_SMOOTHING) * np.eye(class_count)[y] + _LABEL_SMOOTHING / class_count
    losses = [
        -np.vdot(targets, log_softmax(factor * scores, axis=1)) for factor in _INVERSE_TEMPERATURES
    ]
    return float(_INVERSE_TEMPERATURES[np.argmin(losses)])
