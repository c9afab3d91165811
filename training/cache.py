"""A directory of finished work, from which an interrupted run resumes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from baselines.ensemble import is_complete
from sdp.base import get_step_tags, iterate_estimators
from sdp.exceptions import InputError
from training.serialization.archive import read_archive, write_archive
from training.serialization.registry import PACKAGES

# Repeating a faster fit costs less than storing it.
_MIN_SECONDS = 1.0


@dataclass(frozen=True)
class FitCache:
    """The ``sdp.cache.Cache`` on disk. Its keys cover the data, the parameters and the code."""

    directory: Path

    def get_path(self, *inputs: Any) -> Path:
        """Return the path of the entry for ``inputs``."""
        key = _hash_code(), inputs, _list_external_inputs(inputs)
        return self.directory / joblib.hash(key, "sha1")

    def load(self, path: Path) -> Any:
        """Return the entry at ``path``, or None if it is missing or damaged."""
        with suppress(InputError):
            return read_archive(path)
        return None

    def save(self, path: Path, value: Any, seconds: float = float("inf")) -> None:
        """Store ``value``, unless it was fast to compute, incomplete, or cannot be stored."""
        if seconds < _MIN_SECONDS or not is_complete(value):
            return
        # An identical run that finishes first removes the directory.
        with suppress(InputError, FileNotFoundError):
            write_archive(path, value)


def open_cache(directory: str | Path | None) -> FitCache | None:
    """Return the cache in ``directory``, or None if no directory is given."""
    return FitCache(Path(directory)) if directory else None


@contextmanager
def use_resume_directory(output_path: Path) -> Iterator[Path]:
    """Yield the cache directory for ``output_path``, and remove it if the block succeeds."""
    directory = output_path.with_name(f".{output_path.name}.unfinished")
    yield directory
    shutil.rmtree(directory, ignore_errors=True)


@cache
def _hash_code() -> str:
    root = Path(__file__).parents[1]
    paths = sorted(path for package in PACKAGES for path in (root / package).rglob("*.py"))
    versions = [version(name) for name in ("numpy", "scikit-learn", "torch")]
    return joblib.hash((versions, [path.read_bytes() for path in paths]))


def _list_external_inputs(inputs: tuple[Any, ...]) -> list[Any]:
    """Return what parameters leave open: the files that they name, and what a GPU enables."""
    all_tags = [get_step_tags(estimator) for estimator in iterate_estimators(inputs)]
    paths = [Path(name) for tags in all_tags for name in tags.input_files]
    contents = [path.read_bytes() for path in paths if path.is_file()]
    return [contents, [tags.fine_tunes for tags in all_tags]]
