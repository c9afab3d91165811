"""The inner folds and the subsamples of sdp.model_selection."""

import numpy as np
import pytest
from simulated import simulate_spectra

from sdp.model_selection import make_inner_folds, make_subsample_mask
from sdp.task import Task


def test_inner_folds_keep_specimens_whole_and_never_hold_out_a_singleton_class():
    signals = simulate_spectra().take(slice(15, None))
    folds = make_inner_folds(signals.labels, signals.groups, Task.CLASSIFICATION, seed=0)
    assert len(folds) == 5
    for train, validation in folds:
        assert not set(signals.groups[train]) & set(signals.groups[validation])
        assert "ash" not in signals.labels[validation]


@pytest.mark.parametrize(
    ("scan_count", "minority_count", "expected_count"), [(5, 40, 3), (1, 40, 5), (5, 10, 5)]
)
def test_inner_fold_count_is_reduced_only_if_every_class_is_large(
    scan_count, minority_count, expected_count
):
    groups = np.arange(400).repeat(scan_count)
    folds = make_inner_folds(groups < minority_count, groups, Task.CLASSIFICATION, seed=0)
    assert len(folds) == expected_count


@pytest.mark.parametrize("row_count", [900, 1500, 12_000, 100_000])
@pytest.mark.parametrize(("task", "dtype"), [(Task.CLASSIFICATION, int), (Task.REGRESSION, float)])
def test_subsample_has_about_max_count_rows(row_count, task, dtype):
    y = np.random.default_rng(0).uniform(0, 5, row_count).astype(dtype)
    mask = make_subsample_mask(y, task, max_count=1000, seed=0)
    assert mask.sum() == pytest.approx(min(row_count, 1000), rel=0.1)


@pytest.mark.parametrize("task", list(Task))
def test_smaller_subsample_is_part_of_a_larger_one(task):
    y = np.random.default_rng(0).integers(5, size=1000)
    smaller, larger = (make_subsample_mask(y, task, count, seed=0) for count in (100, 400))
    assert smaller.sum() == pytest.approx(100, abs=5)
    assert larger[smaller].all()
