"""A Lightning checkpoint as a ``Model``."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from sdp.exceptions import InputError
from sdp.task import Task
from training.data.preprocessing_state import CHECKPOINT_KEY, DataState
from training.densenet.base_estimator import NetworkEstimator
from training.densenet.checkpoint_file import read_checkpoint
from training.densenet.config import TARGET_SCALING_KEY, NetworkConfig
from training.densenet.estimators import DenseNetClassifier, DenseNetRegressor
from training.densenet.frozen_estimators import PatternClassifier, PatternRegressor
from training.model import Model
from training.postprocessing.fitting import fit_calibrator
from training.postprocessing.scores import compute_out_of_fold_scores
from training.serialization.archive import wrap_load_errors


def load_checkpoint_model(path: Path, device: str = "auto") -> Model:
    """Return the checkpoint's model, with verdicts that are calibrated on its validation scans."""
    model, state = load_uncalibrated_model(path, device)
    signals = state.preprocessing.signals
    scores = compute_out_of_fold_scores(model.chain, signals)
    calibrator = fit_calibrator(signals, scores)
    if signals.task == Task.CLASSIFICATION and not state.preprocessing.controls_error_rate:
        thresholds = [
            replace(item, conformal=replace(item.conformal, min_confidence=None))
            for item in calibrator.thresholds
        ]
        calibrator = replace(calibrator, thresholds=thresholds)
    return replace(model, calibrator=calibrator)


def load_uncalibrated_model(path: Path, device: str = "auto") -> tuple[Model, DataState]:
    """Return the checkpoint's fitted steps and network as a model, and its data module's state."""
    checkpoint = read_checkpoint(path)
    if CHECKPOINT_KEY not in checkpoint:
        raise InputError(f"{path} is not a checkpoint of sdp-lightning. Train it with that.")
    state = DataState.from_state_dict(checkpoint[CHECKPOINT_KEY], str(path))
    preprocessing = state.preprocessing
    signals = preprocessing.signals
    with wrap_load_errors(path):
        estimator = make_estimator(checkpoint["hyper_parameters"], signals.task)
        estimator.set_device(device)
        weights = {
            name.removeprefix("network."): tensor.numpy()
            for name, tensor in checkpoint["state_dict"].items()
        }
        estimator.restore_state(
            weights,
            target_scaling=checkpoint.get(TARGET_SCALING_KEY, (0.0, 1.0)),
            classes=signals.classes,
        )
    model = Model(
        method="checkpoint",
        chain=preprocessing.chain.append_fitted(estimator, preprocessing.validation_mask),
        input_spec=preprocessing.input_spec,
        training_notes=preprocessing.training_notes,
        provenance=preprocessing.provenance,
    )
    return model, state


def make_estimator(module_arguments: dict[str, Any], task: Task) -> NetworkEstimator:
    """Return the unfitted estimator of the network that these arguments of the module describe."""
    names = {field.name for field in fields(NetworkConfig)} & module_arguments.keys()
    config = NetworkConfig(**{name: module_arguments[name] for name in names})
    estimator: NetworkEstimator
    if task == Task.REGRESSION:
        estimator = PatternRegressor() if config.stages else DenseNetRegressor()
    else:
        estimator = PatternClassifier() if config.stages else DenseNetClassifier()
    arguments = config.get_network_arguments()
    names = arguments.keys() & estimator.get_params().keys()
    return estimator.set_params(**{name: arguments[name] for name in names})
