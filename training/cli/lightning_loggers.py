"""The loggers of ``sdp-lightning``: a CSV file, and TensorBoard events in the same directory."""

import csv
from pathlib import Path
from typing import Any, override

from lightning.fabric.loggers.logger import rank_zero_experiment
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.loggers.csv_logs import ExperimentWriter


class AppendingCSVLogger(CSVLogger):
    """Logs to ``metrics.csv`` in ``directory``, after the rows that ``CSVLogger`` would delete."""

    def __init__(self, directory: Path) -> None:
        super().__init__(directory.parent, name="", version=directory.name)
        self._writer: ExperimentWriter | None = None

    @property
    @override
    @rank_zero_experiment
    def experiment(self) -> ExperimentWriter:
        if self._writer is None:
            rows = _read_rows(Path(self.log_dir, ExperimentWriter.NAME_METRICS_FILE))
            self._writer = super().experiment
            self._writer.metrics.extend(rows)
            self._writer.save()
        return self._writer


class CompanionTensorBoardLogger(TensorBoardLogger):
    """Logs to the directory of ``csv_logger``, whose version is chosen only when logging starts."""

    def __init__(self, csv_logger: CSVLogger) -> None:
        super().__init__(csv_logger.save_dir, csv_logger.name, default_hp_metric=False)
        self._csv_logger = csv_logger

    @property
    @override
    def version(self) -> int | str:
        return self._csv_logger.version


def _read_rows(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        return []
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
