"""The callback that fits the closed-form parts of a module to its training rows."""

from typing import TYPE_CHECKING, Any, override

import numpy as np
import torch
from lightning import Callback, Trainer

from sdp.exceptions import InputError
from sdp.model_selection import make_inner_folds, make_subsample_mask
from sdp.task import Task
from training.data.dataset import SpectraDataset, collect_dataset
from training.densenet.head import MAX_HEAD_ROW_COUNT, fit_head
from training.densenet.network import convert_to_logits

if TYPE_CHECKING:
    from training.densenet.lightning_module import DenseNetModule


class DatasetFitting(Callback):
    """Fits the target scaling, the skip path, the head of ``stages`` and the augmentation.

    A checkpoint holds all but the augmentation, so a resumed fit estimates only that.
    """

    @override
    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        module: DenseNetModule = pl_module
        loader: Any = trainer.train_dataloader
        has_closed_form_part = module.is_regression or module.skip_weight or module.stages
        if has_closed_form_part and not module.is_head_fitted:
            _fit_outputs(module, collect_dataset(loader))
        module.is_head_fitted = True
        if module.noise or module.mixup == "auto":
            rows = collect_dataset(loader).rows
            module.spectral_augmentation.fit(rows.values, module.encode_targets(rows))


def _fit_outputs(module: DenseNetModule, dataset: SpectraDataset) -> None:
    y = dataset.to_arrays()[1]
    if module.is_regression:
        y = y.astype(float)
        module.target_mean, module.target_scale = float(y.mean()), float(y.std()) or 1.0
        y = (y - module.target_mean) / module.target_scale
    if module.network.skip_path is not None:
        inputs = convert_to_logits(dataset.rows.values).numpy(force=True)
        module.network.skip_path.fit(inputs, y.ravel().astype(int), module.skip_weight)
    if module.stages:
        _fit_closed_form_head(module, dataset, y)


def _fit_closed_form_head(module: DenseNetModule, dataset: SpectraDataset, y: np.ndarray) -> None:
    values, network = dataset.to_arrays()[0], module.network
    expected_view_count = network.count_views(module.channel_count or module.points)
    if network.count_views(values.shape[1]) != expected_view_count:
        raise InputError(f"With stages, pass channel_count={values.shape[1]}.")
    task, seed = Task(module.task), torch.initial_seed() % 2**32
    rows = make_subsample_mask(y, task, MAX_HEAD_ROW_COUNT, seed)
    groups = None if dataset.groups is None else dataset.groups[rows]
    folds = make_inner_folds(y[rows], groups, task, seed)
    fit_head(network, values[rows], y[rows], task, folds)
