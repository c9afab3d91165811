"""Running Lightning for an estimator."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.plugins.environments import LightningEnvironment

from sdp.cache import Cache
from sdp.exceptions import InputError
from training.data.dataset import SpectraDataset, make_evaluation_loader, make_training_loader
from training.densenet.allocator import reuse_freed_memory
from training.densenet.callbacks import FitProgress, History
from training.densenet.checkpoint_file import read_checkpoint
from training.densenet.lightning_module import DenseNetModule
from training.densenet.log_filters import filter_lightning_logs
from training.densenet.signal_handling import propagate_signals


def fit_module(
    module: DenseNetModule,
    training: SpectraDataset,
    validation: SpectraDataset | None,
    *,
    batch_size: int,
    device: torch.device,
    min_epoch_steps: int | None = None,
    patience: int | None = None,
    cache: Cache | None = None,
    **trainer_arguments: Any,
) -> History:
    """Train ``module`` on one device, and return its history.

    Args:
        module: The module to train.
        training: The training rows.
        validation: The validation rows, if there are any.
        batch_size: Scans in each step.
        device: Where to train.
        min_epoch_steps: See ``make_training_loader``.
        patience: Epochs without a lower validation loss before stopping, or None.
        cache: Where each epoch is saved, so that an interrupted fit resumes from the last.
        **trainer_arguments: Further arguments of Lightning's ``Trainer``.
    """
    training_loader = make_training_loader(training, batch_size, min_epoch_steps=min_epoch_steps)
    validation_loader = make_evaluation_loader(validation, batch_size) if validation else None
    history = History()
    callbacks: list[Callback] = [history, FitProgress()]
    if validation and patience is not None:
        callbacks.append(EarlyStopping("val_loss", patience=patience))
    resume_path = None
    if cache:
        rows = [dataset.to_arrays() for dataset in (training, validation) if dataset]
        start = module.network.export_weights(), torch.initial_seed(), dict(module.hparams)
        options = batch_size, min_epoch_steps, patience, trainer_arguments
        directory = cache.get_path(start, rows, options)
        callbacks.append(
            ModelCheckpoint(
                directory, "last", enable_version_counter=False, save_on_train_epoch_end=True
            )
        )
        resume_path = _find_readable_checkpoint(directory / "last.ckpt")
    with filter_lightning_logs(), _restore_algorithms(), TemporaryDirectory() as empty_directory:
        trainer = Trainer(
            # Under SLURM, Lightning resumes any hpc_ckpt_N.ckpt that it finds in this directory.
            default_root_dir=empty_directory,
            accelerator=device.type,
            devices=1,
            # This is one process, even inside a SLURM job of many.
            plugins=[LightningEnvironment()],
            deterministic="warn" if device.type == "cuda" else None,
            callbacks=callbacks,
            logger=False,
            enable_checkpointing=cache is not None,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **trainer_arguments,
        )
        with propagate_signals(trainer), reuse_freed_memory(device):
            trainer.fit(
                module, training_loader, validation_loader, ckpt_path=resume_path, weights_only=True
            )
    return history


def _find_readable_checkpoint(path: Path) -> Path | None:
    """Return ``path``, unless it is missing or a killed run left it incomplete."""
    try:
        read_checkpoint(path)
    except InputError:
        return None
    return path


@contextmanager
def _restore_algorithms() -> Iterator[None]:
    """Restore torch's settings, since Lightning leaves deterministic algorithms enabled."""
    deterministic: Any = torch.utils.deterministic
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    was_warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    was_benchmarking = torch.backends.cudnn.benchmark
    was_filling = deterministic.fill_uninitialized_memory
    # Nothing here reads uninitialised memory, and filling it costs a kernel for each tensor.
    deterministic.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was_deterministic, warn_only=was_warn_only)
        torch.backends.cudnn.benchmark = was_benchmarking
        deterministic.fill_uninitialized_memory = was_filling
