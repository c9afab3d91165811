"""The distributions of mixup and of the within-class noise."""

import pytest
import torch
from torch.nn.functional import one_hot

from training.densenet.spectral_augmentation import SpectralAugmentation

ROW_COUNT = 30_000
RESIDUAL_FACTOR = torch.tensor([[0.4, 0.3, 0.0], [0.0, 0.2, -0.2], [0.0, 0.0, 0.1]])


def create_generator(seed):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_noise_has_the_within_class_covariance(task):
    generator = create_generator(0)
    targets = one_hot(torch.arange(ROW_COUNT) % 3).float()
    if task == "regression":
        targets = torch.randn(ROW_COUNT, 1, generator=generator)
    # The variance that the targets explain is larger than the rest, and must not reach the noise.
    explained = targets @ torch.randn(targets.shape[1], 3, generator=generator)
    residuals = torch.randn(ROW_COUNT, 3, generator=generator) @ RESIDUAL_FACTOR
    values = (explained + residuals).sigmoid()
    # Above 1,000 rows the noise falls with the square root of their number, here to 0.5.
    augmentation = SpectralAugmentation(mixup=0, noise=0.5 * (ROW_COUNT / 1000) ** 0.5)
    augmentation.fit(values, targets)

    augmented, augmented_targets = augmentation(values, targets, generator)
    noise = augmented.logit() - values.logit()
    covariance = RESIDUAL_FACTOR.T @ RESIDUAL_FACTOR
    isotropic = 0.25 * covariance.diagonal().mean() * torch.eye(3)
    torch.testing.assert_close(noise.T.cov(), 0.25 * (covariance + isotropic), atol=2e-3, rtol=0)
    torch.testing.assert_close(noise.mean(dim=0), torch.zeros(3), atol=5e-3, rtol=0)
    assert torch.equal(augmented_targets, targets)


def test_mixup_mixes_logits_and_targets_with_the_same_weights():
    logits = torch.randn(64, 5, generator=create_generator(0))
    augmentation = SpectralAugmentation(mixup=0.4, noise=0)
    values, weights = augmentation(logits.sigmoid(), torch.eye(64), create_generator(1))
    torch.testing.assert_close(values.logit(), weights @ logits, atol=1e-4, rtol=0)
    torch.testing.assert_close(weights.sum(dim=1), torch.ones(64))
    assert weights.min() >= 0
    assert weights.diagonal().std() > 0.2


@pytest.mark.parametrize(
    ("row_count", "output_count", "expected"), [(2000, 2, True), (2001, 2, False), (50, 1, False)]
)
def test_auto_mixes_only_small_sets_of_classes(row_count, output_count, expected):
    values = torch.rand(row_count, 3, generator=create_generator(0))
    targets = torch.rand(row_count, output_count, generator=create_generator(1))
    augmentation = SpectralAugmentation(mixup="auto", noise=0)
    augmentation.fit(values, targets)
    _, augmented_targets = augmentation(values, targets, create_generator(2))
    assert (not torch.equal(augmented_targets, targets)) == expected


def test_generator_determines_the_augmentation():
    values, targets = torch.rand(8, 5), one_hot(torch.arange(8) % 2).float()
    augmentation = SpectralAugmentation(mixup=0.4, noise=0.3)
    augmentation.fit(values, targets)
    first, repeated, other = (
        augmentation(values, targets, create_generator(seed))[0] for seed in (0, 0, 1)
    )
    assert torch.equal(first, repeated)
    assert not torch.equal(first, other)
