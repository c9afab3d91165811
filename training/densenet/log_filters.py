"""Filters for the warnings of Lightning that do not apply to this product."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_IGNORED_WARNINGS = (
    # Spectra are small and already in memory, so loader processes would only cost time.
    ".*does not have many workers",
    ".*smaller than the logging interval",
    ".*have no `val_dataloader`",
    ".*Checkpoint directory .* is not empty",
    # A named run appends to its metrics.csv.
    "Experiment logs directory .* is not empty",
    ".*LeafSpec",
    ".*not supported by the model summary",
    # LightningCLI's own calls, which a user cannot change.
    r"(?s).*(JsonargparseDeprecationWarning|was deprecated in v4\.)",
    ".*callbacks used to create the checkpoint",
)


@contextmanager
def filter_lightning_logs(level: int = logging.WARNING) -> Iterator[None]:
    """Hide those warnings, and log messages below ``level``."""
    logger = logging.getLogger("lightning.pytorch")
    previous_level = logger.level
    logger.setLevel(level)
    try:
        with warnings.catch_warnings():
            for message in _IGNORED_WARNINGS:
                warnings.filterwarnings("ignore", message)
            yield
    finally:
        logger.setLevel(previous_level)
