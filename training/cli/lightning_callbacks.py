"""The callbacks that ``sdp-lightning`` adds to every run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, override

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import BasePredictionWriter, ModelCheckpoint

from sdp.exceptions import InputError
from sdp.readers.read import list_paths
from sdp.utils.files import validate_output_path
from training.densenet.checkpoint import load_checkpoint_model
from training.postprocessing.predictions import tabulate_predictions
from training.reports.tables import validate_table_path, write_table


class PredictionTable(BasePredictionWriter):
    """Writes the same table as ``sdp predict``.

    Args:
        path: The CSV file to write.
    """

    def __init__(self, path: Path = Path("predictions.csv")) -> None:
        super().__init__("epoch")
        self.path = path

    @override
    def on_predict_start(self, trainer: Any, pl_module: LightningModule) -> None:
        if trainer.world_size > 1:
            raise InputError("Prediction runs on one device. Add --trainer.devices 1.")
        validate_table_path(self.path)
        inputs = *list_paths(trainer.datamodule.path), Path(trainer.ckpt_path or "")
        validate_output_path(self.path, *inputs)

    @override
    def write_on_epoch_end(
        self,
        trainer: Any,
        pl_module: LightningModule,
        predictions: Sequence[Any],
        batch_indices: Sequence[Any],
    ) -> None:
        model = load_checkpoint_model(Path(trainer.ckpt_path), pl_module.device.type)
        signals = model.prepare_signals(trainer.datamodule.prediction_signals)
        scores = torch.cat(list(predictions)).cpu().double().numpy()
        scans = model.score_prepared_scans(signals, scores)
        write_table(tabulate_predictions(scans, model.classes_, model.calibrator), self.path)
        print(f"Wrote {self.path}")


class LastCheckpoint(ModelCheckpoint):
    """The latest epoch. Its name depends on earlier runs in the directory, so it is printed."""

    _printed_path = ""

    @override
    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_train_epoch_end(trainer, pl_module)
        self._print_new_path(trainer)

    @override
    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_validation_end(trainer, pl_module)
        self._print_new_path(trainer)

    def _print_new_path(self, trainer: Trainer) -> None:
        if trainer.state.fn == "fit" and self.best_model_path != self._printed_path:
            self._printed_path = self.best_model_path
            trainer.print(f"To resume this run, add --ckpt_path {self.best_model_path}")
