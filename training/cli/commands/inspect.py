"""``sdp inspect``: describe a data set or a model."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from sdp.exceptions import InputError
from training.cli.arguments import Subparsers, add_command, add_data_arguments, add_output_argument

if TYPE_CHECKING:
    from sdp.signals import SignalSet

_MAX_PANEL_COUNT = 24
_PLOT_EXTENSIONS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "inspect", "describe a data set or a model")
    add_output_argument(
        parser, "plot of the scans; that of the PCA scores adds -pca to the name", "sdp-inspect.png"
    )
    add_data_arguments(parser, several=True)
    parser.set_defaults(handler=run_inspect)


def run_inspect(arguments: Namespace) -> None:
    """Print a summary of a model, or summarise, check and plot a data set."""
    from training.serialization.detection import is_model_file

    model_paths = [
        path for path in arguments.data if is_model_file(path) or path.suffix in (".sdp", ".ckpt")
    ]
    if not model_paths:
        _inspect_data(arguments)
    elif len(arguments.data) > 1 or arguments.exclude:
        raise InputError(f"{model_paths[0]} is a model. Inspect it alone, and without `exclude`.")
    else:
        _inspect_model(model_paths[0])


def _inspect_model(path: Path) -> None:
    from training.cli.outputs import print_messages
    from training.model_file import load_model
    from training.reports.model_summary import describe_model

    print_messages(*describe_model(load_model(path, steps=False)))


def _inspect_data(arguments: Namespace) -> None:
    from sdp.quality import findings
    from sdp.specimens.resolve import resolve_specimens
    from sdp.utils.extensions import validate_extension
    from training.cli.inputs import read_stored_signals
    from training.cli.outputs import print_messages, validate_outputs
    from training.reports.data_summary import describe_signals

    validate_extension(arguments.out, "a plot", _PLOT_EXTENSIONS)
    signals = read_stored_signals(arguments)
    problems = []
    try:
        signals = resolve_specimens(signals)
    except InputError as error:
        problems.append(f"Training would stop. {error}")
    print_messages(*describe_signals(signals), *signals.notes, "")
    problems += findings(signals)
    print_messages(*(problems or ["Nothing looks wrong."]))
    pca_path = arguments.out.with_stem(f"{arguments.out.stem}-pca")
    validate_outputs([arguments.out, pca_path], signals, arguments.data, [arguments.labels])
    print()
    _write_plots(signals, arguments.out, pca_path)


def _write_plots(signals: SignalSet, spectra_path: Path, pca_path: Path) -> None:
    import numpy as np

    from sdp.gallery.figures import plot_spectra
    from sdp.utils.files import write_atomically
    from sdp.utils.plotting import use_plot_style
    from training.reports.pca_figure import plot_pca_scores

    panel_rows = signals.class_rows
    if len(panel_rows) > _MAX_PANEL_COUNT:
        panel_rows = {"all": np.arange(len(signals))}
    suffix = spectra_path.suffix.lower()
    image_format = suffix[1:] if suffix in _PLOT_EXTENSIONS else "png"
    with use_plot_style():
        figures = {
            spectra_path: plot_spectra(signals, panel_rows),
            pca_path: plot_pca_scores(signals),
        }
        for path, figure in figures.items():
            if figure is not None:
                with write_atomically(path) as temporary_path:
                    figure.savefig(temporary_path, format=image_format)
                print(f"Wrote {path}")
