"""The arguments that several commands share. Only the standard library is imported."""

import csv
import textwrap
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    RawDescriptionHelpFormatter,
    _ActionsContainer,
    _SubParsersAction,
)
from collections.abc import Callable, Collection
from pathlib import Path

from training.recipes.catalog import list_methods

type Subparsers = _SubParsersAction[ArgumentParser]

_MAX_INTEGER = 2**31 - 1
_COLUMN_CONTENTS = {
    "sample": "scan names",
    "label": "class labels",
    "target": "regression targets",
    "group": "specimen ids",
    "fold": "test fold indices",
    "genus": "each class's genus",
    "claimed": "claimed classes",
}
_TRAINING_COLUMNS = ("sample", "label", "target", "group", "fold", "genus")


def add_command(subparsers: Subparsers, name: str, summary: str) -> ArgumentParser:
    """Add the command ``name``, and return its parser."""
    return subparsers.add_parser(name, help=summary, description=summary)


def add_output_argument(parser: ArgumentParser, content: str, default: str) -> None:
    """Add ``--out``, which is the path of ``content``."""
    parser.add_argument("--out", type=Path, default=default, help=f"{content} (default: {default})")


def add_method_list(parser: ArgumentParser) -> None:
    """End ``--help`` with the names of the methods."""
    # argparse would break lines at the hyphens inside the names.
    parser.formatter_class = RawDescriptionHelpFormatter
    names = textwrap.fill(", ".join(list_methods()), 76, break_on_hyphens=False)
    parser.epilog = f"methods:\n{textwrap.indent(names, '  ')}"


def add_data_arguments(
    parser: ArgumentParser, column_roles: Collection[str] = _TRAINING_COLUMNS, several: bool = False
) -> None:
    """Add ``DATA`` and the reading options.

    Args:
        parser: The command's parser.
        column_roles: The roles that get a column option.
        several: Make ``DATA`` a list of paths, and add ``--exclude``.
    """
    parser.add_argument(
        "data",
        type=Path,
        nargs="+" if several else None,
        metavar="DATA",
        help="table, instrument file or WAV file, or a directory of them",
    )
    if several:
        parser.add_argument(
            "--exclude",
            type=_parse_names,
            action="extend",
            default=[],
            metavar="NAME,...",
            help="scans, specimens or classes to drop",
        )
    add_file_options(parser, column_roles)


def add_file_options(parser: ArgumentParser, column_roles: Collection[str]) -> None:
    """Add the reading options, with a column option for each of ``column_roles``."""
    group = parser.add_argument_group("labels and specimens")
    group.add_argument(
        "--labels", type=Path, metavar="TABLE", help="label table with a row for each file"
    )
    group.add_argument("--pattern", help="file name pattern, such as '{label}_{group}_*'")
    for role, content in _COLUMN_CONTENTS.items():
        if role in column_roles:
            group.add_argument(f"--{role}-column", metavar="NAME", help=f"column of {content}")
        else:
            parser.set_defaults(**{f"{role}_column": None})
    group.add_argument(
        "--independent", action="store_true", help="declare that no two scans share a specimen"
    )
    _add_reading_arguments(parser.add_argument_group("reading"))


def add_training_arguments(parser: ArgumentParser) -> None:
    """Add ``--seed`` and the options of the networks."""
    parser.add_argument(
        "--seed", type=make_integer_parser(0), default=0, help="random seed (default: 0)"
    )
    group = parser.add_argument_group("DenseNet")
    group.add_argument(
        "--epochs", type=make_integer_parser(0), help="maximum number of fine-tuning epochs"
    )
    group.add_argument("--weights", metavar="FILE", help="local copy of the ImageNet weights")
    add_device_argument(group)


def add_device_argument(container: _ActionsContainer) -> None:
    """Add ``--device`` to a parser or an argument group."""
    container.add_argument(
        "--device",
        choices=["auto", "cpu", "cuda", "mps"],
        help="device for networks (default: a usable CUDA device, or else the CPU)",
    )


def add_figure_arguments(parser: ArgumentParser, default_format: str) -> None:
    """Add ``--format`` and ``--dpi``, which are None if unset. ``default_format`` is for help."""
    group = parser.add_argument_group("figure files")
    group.add_argument(
        "--format",
        choices=["png", "svg", "pdf"],
        help=f"file format; svg and pdf are vector graphics (default: {default_format})",
    )
    group.add_argument(
        "--dpi",
        type=make_integer_parser(10),
        metavar="N",
        help="resolution of the png format (default: 300)",
    )


def add_reference_argument(parser: ArgumentParser) -> None:
    """Add ``--reference``, for ultrasonic pulses."""
    group = parser.add_argument_group("ultrasound")
    group.add_argument(
        "--reference", metavar="FILE", help="reference pulse, with the probes in contact"
    )


def make_integer_parser(minimum: int) -> Callable[[str], int]:
    """Return an argparse ``type`` for 32-bit integers of at least ``minimum``."""

    # argparse quotes this function's name in its message for text that is not an integer.
    def integer(text: str) -> int:
        value = int(text)
        if not minimum <= value <= _MAX_INTEGER:
            raise ArgumentTypeError(f"must be from {minimum} to {_MAX_INTEGER}")
        return value

    return integer


def _add_reading_arguments(group: _ActionsContainer) -> None:
    group.add_argument(
        "--encoding", default="utf-8", help="text encoding, such as gbk (default: utf-8)"
    )
    group.add_argument(
        "--layout",
        choices=["rows", "columns"],
        help="whether scans are rows or columns (default: inferred)",
    )
    group.add_argument(
        "--part", metavar="NAME", help="sheet of a workbook, or variable of a MATLAB or NumPy file"
    )
    group.add_argument(
        "--x-unit", metavar="UNIT", help="axis unit, if the files state none: nm, um or cm-1"
    )
    group.add_argument(
        "--y-unit",
        metavar="QUANTITY",
        help="measured quantity, if the files state none, such as absorbance",
    )
    group.add_argument(
        "--to",
        metavar="QUANTITY",
        help="convert to a quantity, such as absorbance, reflectance or transmittance_percent",
    )
    group.add_argument(
        "--range",
        type=_parse_interval,
        action="append",
        metavar="LOW,HIGH",
        help="keep only this interval of the axis; repeat it to keep several",
    )
    group.add_argument(
        "--splice",
        type=_parse_numbers,
        nargs="?",
        const=(),
        metavar="X,X",
        help="correct the steps between detectors at these positions (default: from ASD files)",
    )
    group.add_argument(
        "--average", action="store_true", help="average the replicate scans of each specimen"
    )


def _parse_names(text: str) -> list[str]:
    """Split ``text`` at line breaks, and at the commas that are not inside double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _parse_numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise ArgumentTypeError("must be comma-separated numbers") from None


def _parse_interval(text: str) -> tuple[float, ...]:
    bounds = _parse_numbers(text)
    if len(bounds) != 2:
        raise ArgumentTypeError("must be two numbers, such as 900,1700")
    return bounds
