"""The entry point of ``sdp``. It imports no numerical library until a command runs."""

from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Sequence
from typing import Any, override

from training.cli.arguments import add_method_list
from training.cli.commands import (
    adapt,
    compare,
    convert,
    demo,
    evaluate,
    explain,
    export,
    gallery,
    inspect,
    predict,
    serve,
    train,
)
from training.cli.errors import report_errors
from training.runtime import raise_gc_threshold

_COMMANDS = (
    demo,
    inspect,
    convert,
    gallery,
    compare,
    train,
    evaluate,
    predict,
    serve,
    explain,
    adapt,
    export,
)


class _VersionAction(Action):
    """Prints the version. Unlike argparse's action, it looks it up only when it is requested."""

    @override
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"sdp-spectra {version('sdp-spectra')}")
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command in ``arguments``, which default to those of the process."""
    if arguments is None:
        raise_gc_threshold()
    options = build_parser().parse_args(arguments)
    with report_errors():
        options.handler(options)


def build_parser() -> ArgumentParser:
    """Return the parser of all commands. Each command sets ``handler``."""
    parser = ArgumentParser(
        prog="sdp", description="Classification and regression on spectra and waveforms."
    )
    parser.add_argument(
        "--version",
        action=_VersionAction,
        nargs=0,
        default=SUPPRESS,
        help="print the version and exit",
    )
    add_method_list(parser)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_parser(subparsers)
    return parser
