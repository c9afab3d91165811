"""The metrics of ``sdp compare``, for ``sdp-lightning test``."""

from dataclasses import fields
from pathlib import Path
from typing import Any, override

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from sklearn.metrics import confusion_matrix
from torch import Tensor

from sdp.signals import SignalSet
from sdp.task import Task
from training.cli.lightning_tensorboard import log_confusion_matrix
from training.comparison.metrics import compute_results
from training.comparison.results import Comparison
from training.comparison.trials import Trial
from training.data.splits import Split
from training.densenet.checkpoint import load_uncalibrated_model
from training.model import Model

_METHOD = "checkpoint"
_UNMEASURED_COLUMNS = ["method", "fit_seconds", "predict_ms_per_scan"]


class ComparisonMetrics(Callback):
    """Logs the test metrics of a comparison with the prefix ``test_``, and the confusion matrix."""

    @override
    def on_test_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._outputs: list[Tensor] = []

    @override
    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._outputs.append(outputs)

    @override
    def on_test_epoch_end(self, trainer: Any, pl_module: Any) -> None:
        signals = trainer.datamodule.get_test_signals()
        outputs = gather_rows(trainer, torch.cat(self._outputs), len(signals)).cpu().double()
        if signals.task == Task.REGRESSION:
            scores = outputs * pl_module.target_scale + pl_module.target_mean
        else:
            scores = outputs.log_softmax(dim=1)
        # With limit_test_batches, only the first rows have scores.
        signals = signals.take(np.arange(len(signals)) < len(scores))
        model, _ = load_uncalibrated_model(Path(trainer.ckpt_path), pl_module.device.type)
        comparison = _make_comparison(model, signals, scores.numpy())

        results = compute_results(comparison).drop(columns=_UNMEASURED_COLUMNS).iloc[0].dropna()
        for name, value in results.items():
            key = f"test_{name.removeprefix('test_')}"
            # Every rank has the same value.
            pl_module.log(key, float(value), sync_dist=True, reduce_fx="max")
        if model.classes_ is not None:
            predictions = comparison.get_predictions(_METHOD)
            # The test scans may lack a class that the model predicts.
            counts = confusion_matrix(
                predictions["y_true"], predictions["prediction"], labels=model.classes_
            )
            log_confusion_matrix(trainer, "test_confusion_matrix", counts, model.classes_)


class _EvaluationSignals(SignalSet):
    """Scans that, unlike training scans, may all have the same label or target."""

    @property
    @override
    def y(self) -> np.ndarray:
        return np.asarray(self.targets if self.task == Task.REGRESSION else self.labels)


def gather_rows(trainer: Trainer, outputs: Tensor, row_count: int) -> Tensor:
    """Return the outputs of all ranks in the order of the dataset, without its padding."""
    if trainer.world_size > 1 and len(outputs) < row_count:
        # A DistributedSampler gives row i to rank i % world_size.
        outputs = trainer.strategy.all_gather(outputs).transpose(0, 1).flatten(0, 1)
    return outputs[:row_count]


def _make_comparison(model: Model, signals: SignalSet, scores: np.ndarray) -> Comparison:
    """Return the comparison of one method on one split, which tests all of ``signals``."""
    columns = {field.name: getattr(signals, field.name) for field in fields(signals)}
    signals = _EvaluationSignals(**columns)
    is_test = np.ones(len(signals), dtype=bool)
    split = Split(name=0, train=~is_test, validation=~is_test, test=is_test)
    trial = Trial(model, scores, fit_seconds=0, predict_seconds=0, signals=signals, split=split)
    return Comparison(signals, recipes=[], scheme="holdout", seed=0, trials={_METHOD: [trial]})
