"""The Lightning data module."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np
from lightning import LightningDataModule
from lightning.pytorch.utilities import rank_zero_info
from sklearn.base import BaseEstimator
from torch.utils.data import DataLoader

from sdp.exceptions import InputError
from sdp.model_selection import make_subsample_mask
from sdp.pipeline import Chain
from sdp.screening import describe_excluded_scans
from sdp.signals import SignalSet
from sdp.specimens.resolve import describe_specimens
from sdp.task import Task, encode_y
from training.data.array_datamodule import ArrayDataModule
from training.data.dataset import (
    Batch,
    SpectraDataset,
    make_dataset,
    make_evaluation_loader,
    make_training_loader,
    validate_unit_range,
)
from training.data.input_spec import InputSpec, list_training_notes
from training.data.preprocessing_state import DataState, FittedPreprocessing
from training.data.provenance import Provenance
from training.data.splits import Split
from training.data.training_index import TrainingIndex, hash_rows
from training.recipes.recipe import make_default_steps, wrap_method_errors

# For the training and for the validation scans that a checkpoint keeps.
_MAX_STORED_SCAN_COUNT = 1000
# Refitted steps differ by less than this between machines, on values in [0, 1].
_VALUE_TOLERANCE = 0.01


@dataclass(eq=False, kw_only=True)
class SpectraDataModule(ArrayDataModule, LightningDataModule):
    """Serves one split of ``ArrayDataModule`` to Lightning, for classification or regression.

    The steps are fitted on the training rows alone. They are stored in checkpoints, and a
    checkpoint's own steps are then used.

    Args:
        steps: Preprocessing that ends in [0, 1]. The default is that of ``sdp-paper``, without its
            steps for classes in regression.
        fold: The fold to test. The default is the first.
        batch_size: Scans in each step.
        min_epoch_steps: Repeat the training rows until an epoch has this many full batches.
        copies: Serve this many fixed augmentations of each training and validation scan.
    """

    steps: list[BaseEstimator] | None = None
    fold: int | None = None
    batch_size: int = 32
    min_epoch_steps: int | None = None
    copies: int | None = None

    @override
    def __post_init__(self) -> None:
        ArrayDataModule.__post_init__(self)
        LightningDataModule.__init__(self)
        self._state: DataState | None = None
        self._training_dataset: SpectraDataset | None = None

    @property
    def state(self) -> DataState:
        """The fitted steps, from ``setup`` or from a checkpoint."""
        if self._state is None:
            raise InputError("Nothing is trained yet. Pass a checkpoint as `ckpt_path`.")
        return self._state

    @property
    def task(self) -> Task:
        """The task of the training scans."""
        return self.state.preprocessing.signals.task

    @property
    def classes(self) -> np.ndarray | None:
        """The sorted training labels, or None in regression."""
        return self.state.preprocessing.signals.classes

    @property
    def training_dataset(self) -> SpectraDataset:
        """The preprocessed training scans, without outliers. It exists after ``setup("fit")``."""
        if self._training_dataset is None:
            raise InputError("The training rows exist only after setup('fit').")
        return self._training_dataset

    @override
    def setup(self, stage: str) -> None:
        """Read the scans and, for ``fit``, fit the steps."""
        if stage == "predict":
            self.prediction_signals = self.read_signals(with_y=False)
            return
        rank_zero_info(describe_specimens(self.signals))
        if self.signals.excluded:
            rank_zero_info(describe_excluded_scans(self.signals.excluded))
        if stage == "fit" and self._training_dataset is None:
            self._fit_steps()

    @override
    def train_dataloader(self) -> DataLoader[Batch]:
        self._get_checkpoint_split()
        return make_training_loader(
            self.training_dataset, self.batch_size, self._rank_count, self.min_epoch_steps
        )

    @override
    def val_dataloader(self) -> DataLoader[Batch]:
        signals = self.signals
        if self._has_seen_scans():
            signals = signals.take(self._get_checkpoint_split().validation)
        return self._make_evaluation_loader(signals, self.copies)

    @override
    def test_dataloader(self) -> DataLoader[Batch]:
        return self._make_evaluation_loader(self.get_test_signals())

    @override
    def predict_dataloader(self) -> DataLoader[Batch]:
        values = self.state.preprocessing.transform_signals(self.prediction_signals)
        return make_evaluation_loader(make_dataset(values), self.batch_size)

    def get_test_signals(self) -> SignalSet:
        """Return the test scans of the training data, or all scans of wholly new data."""
        if not self._has_seen_scans():
            return self.signals
        return self.signals.take(self._get_checkpoint_split().test)

    @override
    def state_dict(self) -> dict[str, Any]:
        return self.state.to_state_dict()

    @override
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        state = DataState.from_state_dict(state_dict)
        if not state.is_screened and "signals" in vars(self):
            self.signals = self.raw_signals
            vars(self).pop("splits", None)
            if self._training_dataset is not None:
                self._fit_steps()
        if self._training_dataset is not None:
            self._resume_with_steps(state)
        self._state = state

    @property
    def _rank_count(self) -> int:
        return self.trainer.world_size if self.trainer else 1

    def _fit_steps(self) -> None:
        signals, split = self.signals, self.get_split(self.fold)
        if not split.validation.any():
            raise InputError(
                f"{signals.source} has too few specimens to hold any out for validation. "
                "Some class needs two outside the tested fold."
            )
        train = signals.take(split.train)
        chain = Chain(self.steps or make_default_steps(signals.task))
        chain.configure_for_signals(signals).configure(random_state=self.seed)
        with wrap_method_errors("checkpoint"):
            values = chain.fit_prepare(train.values, train.y, **chain.get_fit_params(train))
        validate_unit_range(values)

        is_stored = np.zeros(len(signals), dtype=bool)
        for mask in (split.train, split.validation):
            is_stored[mask] = make_subsample_mask(
                signals.y[mask], signals.task, _MAX_STORED_SCAN_COUNT, self.seed
            )
        preprocessing = FittedPreprocessing(
            chain,
            InputSpec.from_signals(train),
            Provenance.from_signals(
                train,
                excluded_names=list(self.exclude or []),
                training_index=TrainingIndex.from_signals(signals[split.train | split.validation]),
            ),
            list_training_notes(train, chain.get_notes()),
            signals.take(is_stored),
            split.validation[is_stored],
        )
        validation_hashes = hash_rows(signals.values[split.validation])
        self._state = DataState(preprocessing, hash_rows(train.values), validation_hashes)
        self._set_training_dataset(train, values, chain.training_mask_)

    def _set_training_dataset(self, train: SignalSet, values: np.ndarray, rows: np.ndarray) -> None:
        y = encode_y(train.y, train.classes)
        self._training_dataset = make_dataset(
            values[rows], y[rows], train.task, train.groups[rows], self.copies, self.seed
        )

    def _make_evaluation_loader(
        self, signals: SignalSet, copies: int | None = None
    ) -> DataLoader[Batch]:
        if signals.task != self.task:
            raise InputError(
                f"{signals.source} is for {signals.task}, and the checkpoint for {self.task}."
            )
        y = np.asarray(signals.targets if self.classes is None else signals.labels)
        if self.classes is not None and len(unknown_classes := np.setdiff1d(y, self.classes)):
            raise InputError(
                f"{signals.source} has the class '{unknown_classes[0]}', which is not one of the "
                "checkpoint's. Leave it out, or train again."
            )
        values = self.state.preprocessing.transform_signals(signals)
        y = encode_y(y, self.classes)
        dataset = make_dataset(values, y, self.task, copies=copies, seed=self.seed)
        return make_evaluation_loader(dataset, self.batch_size, self._rank_count)

    def _resume_with_steps(self, state: DataState) -> None:
        """Have a resumed fit train on the values that the checkpoint's steps give.

        The refitted steps usually give those, and their training rows are cross-fitted. After an
        upgrade, the same parameters may give another fit, so the stored steps transform the rows.
        """
        # Another split gets its own error when the loaders are made.
        if not np.array_equal(state.training_hashes, self.state.training_hashes):
            return
        stored, refitted = state.preprocessing, self.state.preprocessing
        signals = refitted.signals.take(slice(10))
        expected, actual = stored.transform_signals(signals), refitted.transform_signals(signals)
        if expected.shape == actual.shape and np.allclose(expected, actual, atol=_VALUE_TOLERANCE):
            return
        if repr(stored.chain.steps) != repr(refitted.chain.steps):
            raise InputError(
                "The checkpoint was trained with other preprocessing steps. "
                "Resume it with the config that it was fitted with."
            )
        train = self.signals.take(self.get_split(self.fold).train)
        values = stored.transform_signals(train)
        self._set_training_dataset(train, values, stored.chain.training_mask_)

    def _has_seen_scans(self) -> bool:
        seen_hashes = np.r_[self.state.training_hashes, self.state.validation_hashes]
        return bool(np.isin(hash_rows(self.signals.values), seen_hashes).any())

    def _get_checkpoint_split(self) -> Split:
        """Return the split, and raise unless the steps were fitted on its training rows."""
        split = self.get_split(self.fold)
        if not np.array_equal(
            hash_rows(self.signals.values[split.train]), self.state.training_hashes
        ):
            raise InputError(
                "The checkpoint was trained on another split. "
                "Give the data, split, fold and seed that it was fitted with."
            )
        return split
