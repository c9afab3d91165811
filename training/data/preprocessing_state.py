"""What the data module stores in a checkpoint."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from sdp.pipeline import Chain
from sdp.records import register_record
from sdp.signals import SignalSet
from training.data.input_spec import InputSpec
from training.data.provenance import Provenance
from training.data.training_index import TrainingIndex
from training.serialization.archive import deserialize_value, serialize_value, wrap_load_errors

# Lightning stores a data module's state under the name of its class.
CHECKPOINT_KEY = "SpectraDataModule"


@register_record
@dataclass(frozen=True, eq=False)
class FittedPreprocessing:
    """The steps before the network, and what a model needs besides the network's weights.

    Attributes:
        chain: The fitted steps.
        input_spec: The axis and the units of the training scans.
        provenance: A description of the training scans.
        training_notes: Messages from fitting the steps.
        signals: A bounded sample of the training and the validation scans, to calibrate verdicts.
        validation_mask: Which of ``signals`` are validation scans.
        controls_error_rate: Whether ``identified`` needs a minimum confidence. Checkpoints of
            formats 1 to 3 keep the verdicts that they had without one.
    """

    chain: Chain
    input_spec: InputSpec
    provenance: Provenance
    training_notes: tuple[str, ...]
    signals: SignalSet
    validation_mask: np.ndarray
    controls_error_rate: bool = True

    def transform_signals(self, signals: SignalSet) -> np.ndarray:
        """Return the values that the network receives for ``signals``."""
        return self.chain.prepare(self.input_spec.align_signals(signals).values, **signals.metadata)


@dataclass(frozen=True, eq=False)
class DataState:
    """The fitted preprocessing, and the rows that the run has seen.

    Attributes:
        preprocessing: The fitted steps.
        training_hashes: The hash of each training scan, in order.
        validation_hashes: The hash of each validation scan, in order.
        is_screened: Whether the split was made after screening scans and inferring specimens.
            Checkpoints of format 1 were split without either.
    """

    preprocessing: FittedPreprocessing
    training_hashes: np.ndarray
    validation_hashes: np.ndarray
    is_screened: bool = True

    @classmethod
    def from_state_dict(cls, state: dict[str, Any], source: str = "The checkpoint") -> Self:
        """Return the state that ``to_state_dict`` stored, in this release or an earlier one."""
        with wrap_load_errors(source):
            arrays = {name: tensor.cpu().numpy() for name, tensor in state["arrays"].items()}
            hashes = [*state["trained_on"], *state["validated_on"]]
            return cls(
                _complete_training_index(deserialize_value(state["front"], arrays), hashes),
                np.array(state["trained_on"]),
                np.array(state["validated_on"]),
                state.get("prepares_data", False),
            )

    def to_state_dict(self) -> dict[str, Any]:
        """Return only text and tensors, so that a checkpoint loads with ``weights_only=True``.

        The keys are the same in every format; the version is inside the text.
        """
        text, arrays = serialize_value(self.preprocessing)
        return {
            "front": text,
            "arrays": {name: torch.tensor(array) for name, array in arrays.items()},
            "trained_on": self.training_hashes.tolist(),
            "validated_on": self.validation_hashes.tolist(),
            "prepares_data": self.is_screened,
        }


def _complete_training_index(
    preprocessing: FittedPreprocessing, row_hashes: list[str]
) -> FittedPreprocessing:
    """Give a checkpoint of format 1 to 3 the index of the scans and the hashes that it stores."""
    if preprocessing.provenance.training_index is not None:
        return preprocessing
    index = TrainingIndex.from_signals(preprocessing.signals)
    if len(preprocessing.signals) < len(row_hashes):
        index = replace(index, is_complete=False, row_hashes=row_hashes)
    provenance = replace(preprocessing.provenance, training_index=index)
    return replace(preprocessing, provenance=provenance)
