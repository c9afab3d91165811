"""The data module's reading and splitting. It imports neither torch nor Lightning."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sdp.exceptions import InputError
from sdp.readers.options import FileOptions
from sdp.readers.read import read
from sdp.screening import drop_invalid_scans
from sdp.signals import SignalSet
from sdp.specimens.resolve import resolve_specimens
from training.data.splits import Scheme, Split, make_splits, resolve_scheme


@dataclass(eq=False)
class ArrayDataModule(FileOptions):
    """Reads, screens and splits the scans for ``train``, ``compare`` and ``sdp-lightning``.

    It also takes every reading option of ``sdp.read`` as a keyword. ``SpectraDataModule`` extends
    it with loaders for Lightning.

    >>> data = ArrayDataModule("scans.csv", range=(1000, 2400), split="kfold")
    >>> comparison = compare(data, ["lda", "svm"])

    Args:
        path: A table, an instrument's file or a directory, or a list of them.
        split: ``column`` (the file's folds), ``kfold``, ``holdout`` (10:3:3), or ``auto``, which is
            ``column`` if the file has folds and otherwise ``kfold``.
        folds: The number of folds of ``kfold``.
        seed: Seed of the splits.
        exclude: The names of scans, specimens or classes to drop.
    """

    path: list[Path] | Path
    split: Scheme = "auto"
    folds: int = 5
    seed: int = 0
    exclude: list[str] | None = None

    @classmethod
    def from_signals(cls, signals: SignalSet, **parameters: Any) -> Self:
        """Return the data module of scans that are in memory. ``parameters`` choose the splits."""
        data = cls(Path(signals.source), **parameters)
        data.raw_signals = signals
        return data

    def with_splits(self, **parameters: Any) -> ArrayDataModule:
        """Return a data module of the same scans, with another ``split``, ``folds`` or ``seed``."""
        current = {"split": self.split, "folds": self.folds, "seed": self.seed}
        return ArrayDataModule.from_signals(self.raw_signals, **current | parameters)

    def read_signals(self, with_y: bool = True) -> SignalSet:
        """Read ``path`` with the reading options. Prediction reads it whole and without ``y``."""
        options = {item.name: getattr(self, item.name) for item in fields(FileOptions)}
        return read(self.path, (self.exclude or []) if with_y else [], truth=with_y, **options)

    @cached_property
    def raw_signals(self) -> SignalSet:
        """The scans as they were read."""
        return self.read_signals()

    @property
    def scheme(self) -> Scheme:
        """The value of ``split``, with ``auto`` resolved."""
        return resolve_scheme(self.raw_signals, self.split)

    @cached_property
    def signals(self) -> SignalSet:
        """The valid scans, to which ``splits`` refer. No inferred specimen spans two folds."""
        valid_signals = drop_invalid_scans(self.raw_signals)
        return resolve_specimens(valid_signals, within_folds=self.scheme == "column")

    @cached_property
    def unsplit_signals(self) -> SignalSet:
        """The valid scans, for training on all of them. Specimens are inferred across folds."""
        return resolve_specimens(drop_invalid_scans(self.raw_signals))

    @cached_property
    def splits(self) -> list[Split]:
        """The training, validation and test masks of each fold."""
        return make_splits(self.signals, self.split, self.folds, self.seed)

    def get_split(self, fold: int | None = None) -> Split:
        """Return the split that tests ``fold``, by default the first."""
        splits = {split.name: split for split in self.splits}
        if fold is not None and fold not in splits:
            raise InputError(f"There is no fold {fold}. Choose from {list(splits)}.")
        return self.splits[0] if fold is None else splits[fold]


def as_data_module(data: SignalSet | ArrayDataModule) -> ArrayDataModule:
    """Return ``data`` if it is a data module, or else the data module of those scans."""
    if isinstance(data, ArrayDataModule):
        return data
    if not isinstance(data, SignalSet):
        raise InputError(
            f"The data must be a SignalSet or a data module, got {type(data).__name__}. Use "
            "sdp.read(path), or sdp.SignalSet(values, axis, samples, labels=...)."
        )
    return ArrayDataModule.from_signals(data)
