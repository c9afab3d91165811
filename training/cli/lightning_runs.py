"""The directory of a named run, and the config that is saved beside a run's checkpoints."""

import re
from pathlib import Path
from typing import Any, override

from jsonargparse import Namespace
from lightning import LightningModule, Trainer
from lightning.fabric.utilities.cloud_io import get_filesystem
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import LightningArgumentParser, SaveConfigCallback

from sdp.exceptions import InputError

LOG_DIRECTORY = "lightning_logs"
_NAME_PATTERN = re.compile(r"\w[\w.+=-]*")


def get_run_directory(name: str, root_directory: str | Path) -> Path:
    """Return the directory of the run ``name``, which lies beside those of unnamed runs."""
    if not _NAME_PATTERN.fullmatch(name):
        raise InputError(
            f"--name must start with a letter or digit, and contain only those and _.+=-, "
            f"got '{name}'."
        )
    if "://" in str(root_directory):
        raise InputError(f"--name requires a local save_dir, got {root_directory}.")
    return Path(root_directory, LOG_DIRECTORY, name)


def validate_unused_directory(directory: Path, resume_path: str | Path | None) -> None:
    """Raise if ``directory`` has checkpoints, unless the fit resumes from one of them.

    Unlike a config or a log, a checkpoint is written only after every DDP rank has passed here.
    """
    if not any(directory.glob("*.ckpt")):
        return
    if resume_path == "last":
        return
    if resume_path and Path(resume_path).resolve().parent == directory.resolve():
        return
    raise InputError(
        f"{directory} has the checkpoints of an earlier run. Choose another --name, "
        f"or resume that run with --ckpt_path {directory / 'last.ckpt'}."
    )


def find_best_checkpoint(directory: Path) -> Path:
    """Return the path of the best checkpoint in a named run's ``directory``."""
    path = directory / "best.ckpt"
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check --name, or pass --ckpt_path.")
    return path


class RunConfigWriter(SaveConfigCallback):
    """Saves the config in the log directory, and that of a fit beside its checkpoints too.

    Unnamed runs share a checkpoint directory, in which ``config-v1.yaml`` belongs to
    ``best-v1.ckpt``.

    Args:
        parser: The subcommand's parser.
        config: The subcommand's parsed arguments.
        checkpoint: The callback that saves the best checkpoint.
        run_directory: The directory of a named run, whose config only a fit writes.
    """

    def __init__(
        self,
        parser: LightningArgumentParser,
        config: Namespace,
        checkpoint: ModelCheckpoint,
        run_directory: Path | None,
    ) -> None:
        super().__init__(parser, config, save_to_log_dir=run_directory is None)
        self.checkpoint = checkpoint
        self.run_directory = run_directory
        self._described_path = ""

    @override
    def save_config(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if self.run_directory and stage == "fit":
            self._write_config(str(self.run_directory), self.config_filename)

    @override
    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        best_path = self.checkpoint.best_model_path
        if trainer.is_global_zero and best_path != self._described_path:
            self._described_path = best_path
            stem = re.sub("^best", "config", Path(best_path).stem)
            self._write_config(str(self.checkpoint.dirpath), f"{stem}.yaml")

    def _write_config(self, directory: str, file_name: str) -> None:
        # The file describes the whole run, so it does not name the checkpoint of a resumption.
        config = self.config.clone()
        config.ckpt_path = None
        file_system = get_filesystem(directory)
        file_system.makedirs(directory, exist_ok=True)
        text = self.parser.dump(config, skip_unset=False)
        file_system.write_text(f"{directory}/{file_name}", text, encoding="utf-8")
