"""Conversion of a config of ``sdp-lightning`` to the entries of a recipe."""

import logging
import re
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sdp.exceptions import InputError

_SECTIONS = ("model", "data", "trainer")
_RUN_CONFIG_NAME = re.compile(r"config(-v\d+)?\.yaml")
# The data module sets these arguments of the Lightning module.
_DERIVED_ARGUMENTS = {"num_classes", "task", "channel_count"}
_DEFAULT_BATCH_SIZE = 32
_DEFAULT_MAX_EPOCHS = 30
# The defaults of Lightning's EarlyStopping, and of a Trainer with no limit on epochs or steps.
_DEFAULT_PATIENCE = 3
_FALLBACK_MAX_EPOCHS = 1000
# Settings that affect a run's result and that a recipe cannot express, with their neutral values.
_UNSUPPORTED_SETTINGS: dict[str, tuple[Any, ...]] = {
    "optimizer": (),
    "lr_scheduler": (),
    "checkpoint.monitor": ("val_loss",),
    "trainer.accumulate_grad_batches": (1,),
    "trainer.check_val_every_n_epoch": (1,),
    "trainer.limit_train_batches": (),
    "trainer.limit_val_batches": (),
    "trainer.max_time": (),
    "trainer.min_epochs": (),
    "trainer.min_steps": (),
    "trainer.overfit_batches": (0,),
    "trainer.val_check_interval": (),
    "data.exclude": ([],),
    "data.range": (),
    "data.to": (),
    "data.splice": (),
    "data.average": (False,),
}
_UNSUPPORTED_WITHOUT_STAGES: dict[str, tuple[Any, ...]] = {
    "trainer.gradient_clip_val": (0,),
    "trainer.precision": (),
}
_UNSUPPORTED_WITH_STAGES: dict[str, tuple[Any, ...]] = {
    "trainer.gradient_clip_val": (1,),
    "trainer.precision": ("32-true", 32),
    "trainer.max_steps": (-1,),
    "data.min_epoch_steps": (),
    "data.copies": (0,),
}

_logger = logging.getLogger(__name__)


def is_lightning_config(entries: dict[str, Any]) -> bool:
    """Return whether a YAML file has a ``model``, ``data`` or ``trainer`` section, and no steps."""
    keys = {str(key).partition(".")[0] for key in entries}
    return not keys.isdisjoint(_SECTIONS) and keys.isdisjoint({"steps", "classifier", "regressor"})


def has_run_config_name(method: object) -> bool:
    """Return whether ``method`` is a path with the file name that every run's config has."""
    return isinstance(method, str | Path) and bool(_RUN_CONFIG_NAME.fullmatch(Path(method).name))


def convert_lightning_config(path: Path, entries: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of the ``Recipe`` that trains as the config does, for either task.

    ``steps`` is empty if the config leaves them to the data module. Settings that a recipe cannot
    express are logged as a warning, and named in the description.

    Raises:
        InputError: A section or an argument of the model is invalid, or training has no limit.
    """
    settings = _flatten_sections(path, entries)
    arguments = _get_network_arguments(path, settings)
    arguments["batch_size"] = settings.get("data.batch_size", _DEFAULT_BATCH_SIZE)
    max_steps = _get_limit(path, settings, "trainer.max_steps")
    epochs = _count_epochs(path, settings, max_steps)
    patience, ignored_names = _read_callbacks(path, settings.get("trainer.callbacks"))
    if arguments["stages"]:
        class_prefix = "training.Pattern"
        del arguments["cuda_graph"], arguments["skip_weight"]
        # The first epoch of such a run only scores the closed-form head.
        arguments["epochs"] = max(epochs - 1, 0)
        ignored_names += _find_changed_settings(settings, _UNSUPPORTED_WITH_STAGES)
        if patience is not None:
            ignored_names.append("EarlyStopping")
    else:
        class_prefix = "training.DenseNet"
        del arguments["stages"], arguments["grid"]
        arguments |= {
            "epochs": epochs,
            "max_steps": max_steps,
            "patience": patience,
            "min_epoch_steps": settings.get("data.min_epoch_steps"),
            "copies": settings.get("data.copies"),
        }
        ignored_names += _find_changed_settings(settings, _UNSUPPORTED_WITHOUT_STAGES)
    ignored_names += _find_changed_settings(settings, _UNSUPPORTED_SETTINGS)

    description = f"The Lightning config {path}, with the backbone {arguments['backbone']}."
    if ignored_names:
        warning = f"These settings do not apply to a method: {', '.join(ignored_names)}."
        _logger.warning("%s: %s", path, warning)
        description = f"{description} {warning}"
    name = f"{path.stem}-config"
    if has_run_config_name(path):
        name = f"{path.resolve().parent.name}-{path.stem}"
    return {
        "name": name,
        "description": description,
        "steps": settings.get("data.steps") or [],
        "classifier": {"class_path": f"{class_prefix}Classifier", "init_args": arguments},
        "regressor": {"class_path": f"{class_prefix}Regressor", "init_args": arguments},
    }


def _flatten_sections(path: Path, entries: dict[str, Any]) -> dict[str, Any]:
    """Return the settings by keys such as ``trainer.max_epochs``, which a config may also use."""
    settings = {}
    for key, value in entries.items():
        if key not in (*_SECTIONS, "checkpoint"):
            settings[str(key)] = value
        elif isinstance(value, dict):
            settings |= {f"{key}.{name}": item for name, item in value.items()}
        elif value is not None:
            raise InputError(f"{path}: '{key}' must hold 'key: value' lines, got {value!r}.")
    return settings


def _get_network_arguments(path: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Return every argument, since an estimator's defaults may differ from the module's."""
    # Like a recipe's class paths, this is resolved on use, since it imports torch.
    module_class = resolve_name("training.DenseNetModule")
    arguments = {
        field.name: field.default
        for field in fields(module_class)
        if field.name not in _DERIVED_ARGUMENTS
    }
    for key, value in settings.items():
        section, _, name = key.partition(".")
        if section != "model" or name in _DERIVED_ARGUMENTS:
            continue
        if name not in arguments:
            raise InputError(f"{path}: the model has no argument '{name}'. Check its spelling.")
        arguments[name] = value
    return arguments


def _get_limit(path: Path, settings: dict[str, Any], key: str) -> int | None:
    """Return a limit of the trainer, or None for Lightning's null and -1."""
    value = settings.get(key)
    if value is not None and not isinstance(value, int):
        raise InputError(f"{path}: {key} must be an integer, got {value!r}.")
    return None if value == -1 else value


def _count_epochs(path: Path, settings: dict[str, Any], max_steps: int | None) -> int:
    key = "trainer.max_epochs"
    if key not in settings:
        return _DEFAULT_MAX_EPOCHS
    max_epochs = _get_limit(path, settings, key)
    if max_epochs is not None:
        return max_epochs
    if max_steps is not None:
        # Every epoch has at least one step, so max_steps is reached first.
        return max_steps
    if settings[key] is None:
        return _FALLBACK_MAX_EPOCHS
    raise InputError(f"{path} has no limit on training. Set {key} or trainer.max_steps.")


def _read_callbacks(path: Path, callbacks: Any) -> tuple[int | None, list[str]]:
    """Return the patience of any ``EarlyStopping``, and the names of what does not apply."""
    patience = None
    ignored_names = []
    if not isinstance(callbacks, list):
        callbacks = [callbacks] if callbacks else []
    for callback in callbacks:
        if isinstance(callback, str):
            callback = {"class_path": callback}
        if not isinstance(callback, dict) or "class_path" not in callback:
            raise InputError(f"{path}: a callback needs a class_path, got {callback!r}.")
        class_name = str(callback["class_path"]).rpartition(".")[2]
        if class_name != "EarlyStopping":
            ignored_names.append(class_name)
            continue
        arguments = callback.get("init_args") or {}
        patience = arguments.get("patience", _DEFAULT_PATIENCE)
        neutral_values = {"monitor": ("val_loss",), "min_delta": (0,), "stopping_threshold": ()}
        changed_names = _find_changed_settings(arguments, neutral_values)
        ignored_names += [f"EarlyStopping.{name}" for name in changed_names]
    return patience, ignored_names


def _find_changed_settings(
    settings: dict[str, Any], neutral_values: dict[str, tuple[Any, ...]]
) -> list[str]:
    return [
        key for key, values in neutral_values.items() if settings.get(key) not in (None, *values)
    ]
