"""Checkpoints of ``sdp-lightning`` as the already trained methods of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sdp.exceptions import InputError
from sdp.signals import SignalSet
from training.comparison.trials import Trial, score_model
from training.data.splits import Split
from training.model import Model
from training.recipes.recipe import Recipe

if TYPE_CHECKING:
    from training.data.preprocessing_state import DataState


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A trained network, and the rows that its run has seen.

    Attributes:
        path: The file, as the user named it.
        model: The uncalibrated model, whose ``method`` is its name in tables.
        state: The state of the run's data module.
    """

    path: Path
    model: Model
    state: DataState

    @property
    def name(self) -> str:
        """The name in tables."""
        return self.model.method

    def make_recipe(self) -> Recipe:
        """Return the name, the description and the unfitted steps, for the report."""
        *steps, network = self.model.chain.steps
        backbone = network.get_params()["backbone"]
        description = (
            f"The checkpoint {self.path}, with the backbone {backbone}, as it was trained."
        )
        if self.model.classes_ is None:
            return Recipe(self.name, description, steps, regressor=network)
        return Recipe(self.name, description, steps, classifier=network)

    def run_trial(self, signals: SignalSet, split: Split) -> Trial:
        """Score the model without fitting it. The trial's ``fit_seconds`` is NaN."""
        try:
            result = score_model(self.model, signals, split, fit_seconds=np.nan)
        except InputError as error:
            raise InputError(f"{self.path} cannot be scored. {error}") from error
        return Trial.from_result(result, signals, split)


def load_checkpoints(paths: Sequence[Path], device: str = "auto") -> list[Checkpoint]:
    """Return the checkpoints at ``paths``, each with a distinct name. This imports torch."""
    for path in paths:
        if not path.is_file():
            raise InputError(f"The checkpoint {path} does not exist. Check its path.")
    names = name_checkpoints(paths)
    from training.densenet.checkpoint import load_uncalibrated_model

    checkpoints = []
    for path, name in zip(paths, names, strict=True):
        model, state = load_uncalibrated_model(path, device)
        checkpoints.append(Checkpoint(path, replace(model, method=name), state))
    return checkpoints


def name_checkpoints(paths: Sequence[Path]) -> list[str]:
    """Return the shortest trailing part of each path that distinguishes it from the others."""
    resolved_paths = [path.resolve() for path in paths]
    names = []
    for index, path in enumerate(resolved_paths):
        others = resolved_paths[:index] + resolved_paths[index + 1 :]
        if path in others:
            raise InputError(f"The methods repeat the checkpoint {paths[index]}. List each once.")
        depth = 1
        while any(other.parts[-depth:] == path.parts[-depth:] for other in others):
            depth += 1
        names.append(Path(*path.parts[-depth:]).as_posix())
    return names
