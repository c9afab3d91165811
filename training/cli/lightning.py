"""``sdp-lightning``: LightningCLI over the DenseNet module and the data module."""

import hashlib
import logging
import os
import sys
from pathlib import Path
from typing import Any, override

from lightning import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import ArgsType, LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import CSVLogger, Logger
from lightning.pytorch.plugins.environments import SLURMEnvironment

from training.cli.errors import report_errors
from training.cli.lightning_callbacks import LastCheckpoint, PredictionTable
from training.cli.lightning_loggers import AppendingCSVLogger, CompanionTensorBoardLogger
from training.cli.lightning_metrics import ComparisonMetrics
from training.cli.lightning_runs import (
    LOG_DIRECTORY,
    RunConfigWriter,
    find_best_checkpoint,
    get_run_directory,
    validate_unused_directory,
)
from training.cli.lightning_tensorboard import TrainingSummaries, ValidationConfusionMatrix
from training.data.datamodule import SpectraDataModule
from training.densenet.allocator import reuse_freed_memory
from training.densenet.checkpoint_file import read_checkpoint
from training.densenet.config import NetworkConfig
from training.densenet.devices import resolve_device
from training.densenet.lightning_module import DenseNetModule
from training.densenet.log_filters import filter_lightning_logs
from training.densenet.precision import full_precision, select_training_precision
from training.densenet.signal_handling import propagate_signals
from training.runtime import raise_gc_threshold

CONFIG_DIRECTORY = Path(__file__).parents[1] / "configs"
_CHECKPOINT_DIRECTORY = "checkpoints"


class SpectraCLI(LightningCLI):
    """Adds named runs, checkpoints, TensorBoard and the prediction file, and picks the precision.

    Attributes:
        run_directory: The directory of a named run, or None.
    """

    run_directory: Path | None = None

    @override
    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        """Add ``--name``, and the callbacks of every run, whatever ``trainer.callbacks`` says."""
        parser.add_argument(
            "--name",
            type=str | None,
            default=None,
            help=f"Keep the run's config, metrics, events and checkpoints in {LOG_DIRECTORY}/NAME. "
            "Its best.ckpt is then the default ckpt_path of validate, test and predict.",
        )
        parser.add_lightning_class_args(PredictionTable, "predictions")
        parser.add_lightning_class_args(ModelCheckpoint, "checkpoint")
        best = {"dirpath": _CHECKPOINT_DIRECTORY, "filename": "best", "monitor": "val_loss"}
        parser.set_defaults({f"checkpoint.{key}": value for key, value in best.items()})

    @override
    def parse_arguments(self, parser: LightningArgumentParser, args: ArgsType) -> None:
        """Parse the command line, and validate the checkpoint before Lightning reads it."""
        self.config = parser.parse_args(_expand_config_names(sys.argv[1:]))
        config = self.config[self.config.subcommand]
        if config.name is not None:
            root_directory = config.get("trainer.logger.init_args.save_dir") or "."
            self.run_directory = get_run_directory(config.name, root_directory)
            if self.config.subcommand != "fit":
                config.ckpt_path = config.ckpt_path or str(find_best_checkpoint(self.run_directory))
            elif not _is_requeued(config.trainer.default_root_dir):
                validate_unused_directory(self.run_directory, config.ckpt_path)
        if config.ckpt_path and Path(config.ckpt_path).is_file():
            stored = read_checkpoint(Path(config.ckpt_path)).get("hyper_parameters")
            # Lightning applies the stored arguments. One that is newer than the checkpoint had its
            # default there, whatever the config now says.
            for name, default in NetworkConfig().get_network_arguments().items():
                if stored and name not in stored:
                    config.model[name] = default

    @override
    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        """Build the trainer, with a ``last`` checkpoint beside the best to resume from."""
        config = self.config_init[self.subcommand].trainer
        device = resolve_device(config.accelerator)
        kwargs["accelerator"] = device.type
        if config.precision is None and self.subcommand != "test":
            kwargs["precision"] = select_training_precision(device)
        if SLURMEnvironment.detect():
            kwargs["default_root_dir"] = _get_requeue_directory(config.default_root_dir)
        if isinstance(config.logger, CSVLogger):
            kwargs["logger"] = self._make_loggers(config.logger)
        best = self.config_init[self.subcommand].checkpoint
        if self.run_directory and Path(best.dirpath or "") == Path(_CHECKPOINT_DIRECTORY).resolve():
            best.dirpath = str(self.run_directory.resolve())
        self.save_config_kwargs = {"checkpoint": best, "run_directory": self.run_directory}
        config.callbacks = [
            *_convert_to_list(config.callbacks),
            TrainingSummaries(),
            ValidationConfusionMatrix(),
            ComparisonMetrics(),
            LastCheckpoint(best.dirpath, "last"),
        ]
        return super().instantiate_trainer(**kwargs)

    def run_trainer(self, **kwargs: Any) -> None:
        """Call the trainer's method for the subcommand."""
        with propagate_signals(self.trainer), reuse_freed_memory(self.trainer.strategy.root_device):
            getattr(self.trainer, str(self.subcommand))(**kwargs)

    # LightningCLI calls a method with the subcommand's name in place of the trainer's.
    fit = validate = predict = run_trainer

    def test(self, **kwargs: Any) -> None:
        """Test in full precision, as ``sdp compare`` does."""
        with full_precision(self.trainer.strategy.root_device):
            self.run_trainer(**kwargs)

    def after_fit(self) -> None:
        """Print the path of the best checkpoint, since an earlier run's is never overwritten."""
        best = self.config_init["fit"].checkpoint
        self.trainer.print(f"Best checkpoint: {best.best_model_path}")

    def _make_loggers(self, csv_logger: CSVLogger) -> list[Logger]:
        if self.run_directory:
            csv_logger = AppendingCSVLogger(self.run_directory)
        if self.subcommand == "predict":
            return [csv_logger]
        return [csv_logger, CompanionTensorBoardLogger(csv_logger)]


def _is_requeued(root_directory: str | Path | None) -> bool:
    """Return whether SLURM has restarted this command, which Lightning then resumes."""
    directory = Path(_get_requeue_directory(root_directory))
    return SLURMEnvironment.detect() and any(directory.glob("hpc_ckpt_*.ckpt"))


def _get_requeue_directory(root_directory: str | Path | None) -> str:
    """Return a directory that only this command of this SLURM job uses.

    Lightning saves ``hpc_ckpt_N.ckpt`` there before a requeue, and resumes any that it finds there.
    """
    job_id = os.environ.get("SLURM_JOB_ID", "job")
    command_hash = hashlib.sha256(repr(sys.argv[1:]).encode()).hexdigest()[:8]
    # The root may be a URL, which Path would corrupt.
    return f"{root_directory or LOG_DIRECTORY}/slurm-{job_id}-{command_hash}"


def _expand_config_names(arguments: list[str]) -> list[str]:
    """Replace the name of a shipped config after ``--config`` with its path."""
    paths = {path.stem: str(path) for path in CONFIG_DIRECTORY.glob("*.yaml")}
    expanded = list(arguments)
    for index in range(1, len(arguments)):
        if arguments[index - 1] in ("--config", "-c"):
            expanded[index] = paths.get(arguments[index], arguments[index])
    return expanded


def _convert_to_list(callbacks: Any) -> list[Callback]:
    if isinstance(callbacks, list):
        return callbacks
    return [callbacks] if callbacks else []


def main() -> None:
    """Run the command. ``--config`` takes the name of a shipped config as well as a path."""
    raise_gc_threshold()
    with report_errors(flag_prefix="data."), filter_lightning_logs(logging.INFO):
        SpectraCLI(
            DenseNetModule,
            SpectraDataModule,
            save_config_callback=RunConfigWriter,
            seed_everything_default=0,
            trainer_defaults={
                "max_epochs": 30,
                "num_sanity_val_steps": 0,
                "logger": {
                    "class_path": "lightning.pytorch.loggers.CSVLogger",
                    "init_args": {"save_dir": "."},
                },
            },
        )
