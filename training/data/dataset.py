"""Batches of spectra. Images are rendered only inside the network's step."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from sdp.exceptions import InputError
from sdp.patterns.augmentation import sample_augmentation_parameters
from sdp.task import Task

_Y_DTYPES = {Task.CLASSIFICATION: torch.long, Task.REGRESSION: torch.float32}


class Batch(NamedTuple):
    """One row a scan. The module also takes a plain ``(values, y)`` pair.

    Attributes:
        values: Spectra that are scaled to [0, 1].
        y: Class indices or targets. Prediction has none.
        augmentation_parameters: Fixed augmentations, instead of random ones in training and none
            elsewhere.
        weights: 0 for a row that only pads a rank's part, and 1 for any other.
    """

    values: Tensor
    y: Tensor | None = None
    augmentation_parameters: Tensor | None = None
    weights: Tensor | None = None

    def take(self, indices: Tensor) -> Batch:
        """Return the rows at ``indices``."""
        return Batch._make(None if column is None else column[indices] for column in self)


class SpectraDataset(Dataset[Batch]):
    """Rows in tensors, from which a batch is indexed in one operation, on their own device.

    Attributes:
        rows: All rows.
        groups: The specimen id of each row, if known.
        repeat_count: How often each row appears in one epoch.
    """

    def __init__(
        self, rows: Batch, groups: np.ndarray | None = None, repeat_count: int = 1
    ) -> None:
        self.rows = rows
        self.groups = groups
        self.repeat_count = repeat_count

    def __len__(self) -> int:
        return len(self.rows.values) * self.repeat_count

    def __getitems__(self, indices: list[int]) -> Batch:
        device = self.rows.values.device
        row_indices = torch.tensor(indices) % len(self.rows.values)
        return self.rows.take(row_indices.to(device, non_blocking=device.type == "cuda"))

    def move_to(self, device: torch.device) -> None:
        """Keep the rows on ``device`` from now on."""
        self.rows = Batch._make(None if item is None else item.to(device) for item in self.rows)

    def to_arrays(self) -> list[np.ndarray]:
        """Return the columns of ``rows`` that exist, as a cache key."""
        return [column.cpu().numpy() for column in self.rows if column is not None]


def validate_unit_range(values: np.ndarray) -> None:
    """Raise if the dots of these training spectra would fall outside the image."""
    if values.min() < -1e-6 or values.max() > 1 + 1e-6:
        raise InputError("A dot pattern draws values from 0 to 1. End the steps with UnitScaler.")


def make_dataset(
    values: np.ndarray,
    y: np.ndarray | None = None,
    task: Task = Task.CLASSIFICATION,
    groups: np.ndarray | None = None,
    copies: int | None = None,
    seed: int = 0,
) -> SpectraDataset:
    """Return the dataset of spectra and their class indices or targets.

    With ``copies``, each row appears that many times with fixed augmentations from ``seed``, of
    which the first is the identity.
    """
    rows = Batch(
        torch.tensor(values, dtype=torch.float32),
        None if y is None else torch.tensor(y, dtype=_Y_DTYPES[task]),
    )
    if not copies:
        return SpectraDataset(rows, groups)
    indices = torch.arange(len(values)).repeat(copies)
    parameters = sample_augmentation_parameters(len(indices), torch.Generator().manual_seed(seed))
    parameters[: len(values)] = 0
    groups = np.arange(len(values)) if groups is None else groups
    rows = rows.take(indices)._replace(augmentation_parameters=parameters)
    return SpectraDataset(rows, np.tile(groups, copies))


def make_training_loader(
    dataset: SpectraDataset,
    batch_size: int,
    rank_count: int = 1,
    min_epoch_steps: int | None = None,
) -> DataLoader[Batch]:
    """Return a shuffling loader. It drops a last batch that is too small to normalise.

    With ``min_epoch_steps``, the rows are repeated until each rank has that many batches, and every
    batch has the same shape.
    """
    _validate_batch_size(batch_size)
    if min_epoch_steps:
        repeat_count = math.ceil(min_epoch_steps * batch_size * rank_count / len(dataset))
        dataset = SpectraDataset(dataset.rows, dataset.groups, repeat_count)
        return DataLoader(
            dataset, batch_size=batch_size, shuffle=True, drop_last=True, collate_fn=Batch._make
        )
    rank_size = math.ceil(len(dataset) / rank_count)
    min_size = max(batch_size / 4, min(4, batch_size))
    drop_last = rank_size > batch_size and rank_size % batch_size < min_size
    return DataLoader(
        dataset, batch_size=batch_size, shuffle=True, drop_last=drop_last, collate_fn=Batch._make
    )


def make_evaluation_loader(
    dataset: SpectraDataset, batch_size: int, rank_count: int = 1
) -> DataLoader[Batch]:
    """Return an ordered loader, padded with rows of weight 0 to a multiple of ``rank_count``."""
    _validate_batch_size(batch_size)
    row_count = len(dataset)
    if row_count % rank_count:
        indices = torch.arange(math.ceil(row_count / rank_count) * rank_count)
        rows = dataset.rows.take(indices % row_count)
        dataset = SpectraDataset(rows._replace(weights=(indices < row_count).float()))
    # Lightning rebuilds a prediction loader, which fails if batch_size was positional.
    return DataLoader(dataset, batch_size=batch_size, collate_fn=Batch._make)


def collect_dataset(loader: DataLoader[Any]) -> SpectraDataset:
    """Return all rows of a loader of ours, or of any loader of ``(values, y)`` pairs."""
    if isinstance(loader.dataset, SpectraDataset):
        return loader.dataset
    # The loader's own sampler may serve only one rank's rows.
    batches = [
        Batch(*batch) for batch in DataLoader(loader.dataset, 1024, collate_fn=loader.collate_fn)
    ]
    values, y, *_ = zip(*batches, strict=True)
    return SpectraDataset(Batch(torch.cat(values), torch.cat(y)))


def _validate_batch_size(batch_size: int) -> None:
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, got {batch_size}.")
