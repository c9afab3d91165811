"""The datasets and the loaders of the networks."""

import numpy as np
import pytest
import torch
from torch.utils.data import BatchSampler, DataLoader, DistributedSampler, TensorDataset

from sdp import InputError
from sdp.task import Task
from training.data.dataset import (
    collect_dataset,
    make_dataset,
    make_evaluation_loader,
    make_training_loader,
)


def create_dataset(row_count, **options):
    """Return a dataset in which each row's values and class id are its index."""
    indices = np.arange(row_count)
    return make_dataset(np.tile(indices[:, None], 3), indices, **options)


def list_rank_batches(loader, rank_count, rank):
    sampler = DistributedSampler(loader.dataset, rank_count, rank)
    return list(BatchSampler(sampler, loader.batch_size, loader.drop_last))


@pytest.mark.parametrize(
    ("row_count", "rank_count"), [(36, 2), (100, 4), (130, 8), (264, 8), (33, 1)]
)
def test_training_loader_gives_no_rank_a_tiny_batch(row_count, rank_count):
    loader = make_training_loader(create_dataset(row_count), 32, rank_count)
    for rank in range(rank_count):
        assert min(map(len, list_rank_batches(loader, rank_count, rank))) >= 8


@pytest.mark.parametrize(("row_count", "rank_count"), [(3, 1), (21, 1), (21, 4), (500, 2)])
def test_min_epoch_steps_gives_each_rank_enough_full_batches(row_count, rank_count):
    loader = make_training_loader(create_dataset(row_count), 8, rank_count, min_epoch_steps=5)
    for rank in range(rank_count):
        batches = list_rank_batches(loader, rank_count, rank)
        assert len(batches) >= 5
        assert set(map(len, batches)) == {8}


def test_repeated_rows_keep_their_labels_and_equal_frequencies():
    batches = list(make_training_loader(create_dataset(4), 8, min_epoch_steps=3))
    y = torch.cat([batch.y for batch in batches])
    assert y.bincount().tolist() == [6, 6, 6, 6]
    assert torch.cat([batch.values[:, 0] for batch in batches]).tolist() == y.tolist()


def test_evaluation_loader_pads_with_rows_of_zero_weight():
    (batch,) = make_evaluation_loader(create_dataset(5), 32, rank_count=4)
    assert batch.y.tolist() == [0, 1, 2, 3, 4, 0, 1, 2]
    assert batch.weights.tolist() == [1, 1, 1, 1, 1, 0, 0, 0]


def test_copies_start_with_the_identity_and_keep_their_groups():
    dataset = create_dataset(2, groups=np.array([7, 9]), copies=3)
    parameters = dataset.rows.augmentation_parameters
    assert dataset.rows.y.tolist() == [0, 1] * 3
    assert dataset.groups.tolist() == [7, 9] * 3
    assert not parameters[:2].any()
    assert len(parameters[2:].unique(dim=0)) == 4


def test_regression_targets_are_not_truncated():
    dataset = make_dataset(np.zeros((2, 3)), np.array([0.5, 1.25]), Task.REGRESSION)
    assert dataset.rows.y.tolist() == [0.5, 1.25]


def test_collect_dataset_ignores_the_sampler_of_a_plain_loader():
    dataset = TensorDataset(torch.rand(6, 3), torch.arange(6))
    loader = DataLoader(dataset, 2, sampler=DistributedSampler(dataset, 2, 0))
    rows = collect_dataset(loader).rows
    assert torch.equal(rows.values, dataset.tensors[0])
    assert torch.equal(rows.y, dataset.tensors[1])


@pytest.mark.parametrize("make_loader", [make_training_loader, make_evaluation_loader])
def test_loader_raises_for_a_batch_size_of_zero(make_loader):
    with pytest.raises(InputError, match="batch_size must be at least 1, got 0"):
        make_loader(create_dataset(4), 0)
