"""Conversion of parsed arguments to data and parameters."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from sdp.exceptions import InputError
from sdp.readers.options import Columns, ReadOptions
from sdp.signals import SignalSet
from training.cli.outputs import print_reading_notes

if TYPE_CHECKING:
    from training.data.array_datamodule import ArrayDataModule
    from training.model import Model


def get_reading_options(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of ``FileOptions`` from the arguments of ``add_data_arguments``."""
    columns = Columns(
        sample=arguments.sample_column,
        label=arguments.label_column,
        target=arguments.target_column,
        group=arguments.group_column,
        fold=arguments.fold_column,
        genus=arguments.genus_column,
        claimed=arguments.claimed_column,
    )
    return {
        "columns": columns,
        "labels": arguments.labels,
        "pattern": arguments.pattern,
        "encoding": arguments.encoding,
        "layout": arguments.layout,
        "part": arguments.part,
        "x_unit": arguments.x_unit,
        "y_unit": arguments.y_unit,
        "to": arguments.to,
        "range": arguments.range,
        "splice": arguments.splice,
        "average": arguments.average,
        "independent": arguments.independent,
    }


def get_step_parameters(arguments: Namespace) -> dict[str, Any]:
    """Return the step parameters that the user set for ``train`` or ``compare``."""
    validate_device(arguments.device)
    return omit_unset(
        epochs=arguments.epochs,
        weights=arguments.weights,
        reference=arguments.reference,
        accelerator=arguments.device,
    )


def omit_unset(**values: Any) -> dict[str, Any]:
    """Return the ``values`` that are not None, so that the others keep their defaults."""
    return {name: value for name, value in values.items() if value is not None}


def validate_device(device: str | None) -> None:
    """Raise if ``device`` is an unusable accelerator. Only that check imports torch."""
    if device not in (None, "auto", "cpu"):
        from training.densenet.devices import resolve_device

        resolve_device(device)


def open_model(arguments: Namespace) -> Model:
    """Return the model of ``MODEL``, which predicts on ``--device``."""
    from training.model_file import load_model

    validate_device(arguments.device)
    return load_model(arguments.model, device=arguments.device or "auto")


def open_parts(arguments: Namespace, **options: Any) -> tuple[SignalSet, Iterator[SignalSet]]:
    """Return the first part of ``DATA`` and all its parts, after printing the reader's notes.

    ``options`` are further fields of ``ReadOptions``. Later parts are read on demand.
    """
    from sdp.readers.read import read_parts

    parts = read_parts(arguments.data, ReadOptions(**options, **get_reading_options(arguments)))
    first_part = next(parts)
    print_reading_notes(first_part)
    return first_part, chain([first_part], parts)


def load_data_module(arguments: Namespace, reference: str | None = None) -> ArrayDataModule:
    """Return the data module of ``DATA``, after reading it and printing the reader's notes.

    Args:
        arguments: Those of ``add_data_arguments``, with ``several``.
        reference: The value of ``--reference``, which is invalid for impact recordings.
    """
    # The commands that do not train must not pay for importing scikit-learn.
    from training.data.array_datamodule import ArrayDataModule

    data = ArrayDataModule(
        arguments.data, exclude=arguments.exclude, **get_reading_options(arguments)
    )
    if reference:
        _validate_not_impacts(data.raw_signals)
    print_reading_notes(data.raw_signals)
    return data


def read_stored_signals(arguments: Namespace) -> SignalSet:
    """Return the scans of ``DATA``. A recording that is given alone is not cut into impacts."""
    from sdp.readers.read import read, read_as_stored, read_sources

    options = get_reading_options(arguments)
    if len(arguments.data) > 1:
        return read(arguments.data, arguments.exclude, **options)
    return read_sources(arguments.data, ReadOptions(**options), arguments.exclude, read_as_stored)


def _validate_not_impacts(signals: SignalSet) -> None:
    if signals.has_impacts:
        raise InputError(
            f"{signals.source} is read as impacts, each cropped around its peak, which loses the "
            "time of flight. Give ultrasonic pulses as a table, one a row."
        )
