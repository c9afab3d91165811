"""Printing of messages, and validation of a command's output paths."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sdp.exceptions import InputError
from sdp.signals import SignalSet
from sdp.utils.files import validate_output_path
from sdp.utils.text import format_names
from training.reports.flags import format_flags
from training.serialization.detection import is_model_file


def print_messages(*messages: str) -> None:
    """Print one message a line, with Python parameters as command-line options."""
    for message in messages:
        print(format_flags(message))


def print_reading_notes(signals: SignalSet) -> None:
    """Print what the reader converted or skipped."""
    print_messages(*signals.notes)
    if signals.skipped:
        print(f"Skipped {len(signals.skipped)} files: {format_names(list(signals.skipped))}")


def validate_outputs(
    output_paths: Iterable[Path],
    signals: SignalSet,
    data_paths: Sequence[Path],
    other_inputs: Iterable[str | Path | None],
    is_model: bool = False,
) -> None:
    """Raise if an output cannot be written, or would overwrite an input or a model.

    Args:
        output_paths: The files that the command will write.
        signals: The scans that were read. The files that the reader skipped may be overwritten.
        data_paths: The files or directories that were read.
        other_inputs: Option values that may name a file. None is ignored.
        is_model: Whether the outputs are models, which may replace a model.
    """
    input_paths = [*data_paths, *(Path(name) for name in other_inputs if name is not None)]
    for path in output_paths:
        if any(_is_data_file(path, data_path, signals) for data_path in data_paths):
            input_paths.append(path)
        validate_output_path(path, *input_paths)
        if not is_model and is_model_file(path):
            raise InputError(f"{path} is a model, and would be overwritten. Choose another output.")


def _is_data_file(path: Path, data_path: Path, signals: SignalSet) -> bool:
    """Return whether ``path`` is inside the directory ``data_path``, and was not skipped."""
    path, directory = path.resolve(), data_path.resolve()
    if directory not in path.parents:
        return False
    name = path.relative_to(directory).as_posix()
    # With several sources, a skipped file's name follows that of its directory.
    return {name, f"{data_path}/{name}"}.isdisjoint(signals.skipped)
