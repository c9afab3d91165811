"""``sdp gallery``: plot spectra and their dot patterns."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_data_arguments,
    add_figure_arguments,
    add_output_argument,
    make_integer_parser,
)

if TYPE_CHECKING:
    from sdp import Gallery, SignalSet
    from training.recipes.recipe import Recipe

_FIRST_CJK_CHARACTER = "\u2e80"


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "gallery", "plot spectra and their dot patterns")
    add_output_argument(parser, "output directory", "sdp-gallery")
    add_data_arguments(parser, several=True)
    parser.add_argument("--each", action="store_true", help="also write each scan's pattern")
    add_figure_arguments(parser, "png")
    parser.add_argument(
        "--method", help="recipe that defines the pattern (default: sdp-paper and sdp-densenet)"
    )
    parser.add_argument(
        "--lag",
        type=make_integer_parser(0),
        help="channel offset between the values that set a dot's radius and its angle",
    )
    parser.add_argument("--gain", type=float, help="maximum angle from an arm, in degrees")
    parser.add_argument("--arms", type=make_integer_parser(1), help="number of mirror lines")
    parser.add_argument(
        "--image-size", type=make_integer_parser(2), metavar="PIXELS", help="width of a pattern"
    )
    parser.add_argument(
        "--dot-size", type=make_integer_parser(1), metavar="PIXELS", help="width of a dot"
    )
    parser.set_defaults(handler=run_gallery, format="png", dpi=300)


def run_gallery(arguments: Namespace) -> None:
    """Write the figures of each method."""
    from sdp.screening import describe_excluded_scans
    from training.cli.inputs import load_data_module
    from training.cli.outputs import print_messages
    from training.recipes.recipe import load_recipe

    signals = load_data_module(arguments).unsplit_signals
    if signals.excluded:
        print_messages(describe_excluded_scans(signals.excluded))
    for method in [arguments.method] if arguments.method else _list_default_methods(signals):
        recipe = load_recipe(method)
        parameters = recipe.get_classifier_parameters()
        gallery = _build_gallery(signals, recipe, parameters, arguments)
        # By default, the banded patterns are those of sdp-densenet.
        if arguments.method or method != "sdp-finetune":
            _write_patterns(gallery, arguments)
        if signals.has_y and (parameters.get("mixup") or parameters.get("noise")):
            _write_spectral_augmentation(gallery, parameters, arguments)
    _print_label_hints(signals)


def _list_default_methods(signals: SignalSet) -> list[str]:
    # The banded patterns are supervised.
    if signals.targets is not None or len(signals.class_rows) > 1:
        return ["sdp-paper", "sdp-densenet", "sdp-finetune"]
    return ["sdp-paper"]


def _build_gallery(
    signals: SignalSet, recipe: Recipe, parameters: dict[str, Any], arguments: Namespace
) -> Gallery:
    from dataclasses import fields

    from sdp import Augmentation, DotPattern, Gallery, UnitScaler
    from training.cli.inputs import omit_unset
    from training.recipes.recipe import wrap_method_errors

    pattern_parameters = {
        field.name: parameters[field.name]
        for field in fields(DotPattern)
        if field.name in parameters
    }
    pattern_parameters |= omit_unset(
        lag=arguments.lag,
        gain=arguments.gain,
        arms=arguments.arms,
        image_size=arguments.image_size,
        dot_size=arguments.dot_size,
    )
    pattern = DotPattern(**pattern_parameters)
    rotation, crop = parameters.get("rotation", 0), parameters.get("crop", 1)
    augmentation = Augmentation(rotation, crop) if rotation or crop != 1 else None
    steps = recipe.build_preprocessing()
    is_scaled = bool(steps) and isinstance(steps[-1], UnitScaler)
    if not pattern.banded and not is_scaled:
        steps.append(UnitScaler())
    with wrap_method_errors(recipe.name):
        return Gallery(signals, steps, pattern, augmentation)


def _write_patterns(gallery: Gallery, arguments: Namespace) -> None:
    for path in gallery.write(arguments.out, arguments.format, arguments.dpi):
        print(f"Wrote {path}")
    if arguments.each:
        directory = arguments.out / f"{gallery.prefix}patterns"
        gallery.write_each(directory, arguments.format)
        print(f"Wrote {len(gallery.signals)} patterns to {directory}")


def _write_spectral_augmentation(
    gallery: Gallery, parameters: dict[str, Any], arguments: Namespace
) -> None:
    from sdp.utils.plotting import use_plot_style, write_figure
    from training.reports.augmentation_figure import plot_spectral_augmentation

    base_path = arguments.out / "spectral-augmentation"
    mixup, noise = parameters.get("mixup", 0), parameters.get("noise", 0)
    with use_plot_style():
        figure = plot_spectral_augmentation(gallery, mixup, noise)
        print(f"Wrote {write_figure(figure, base_path, arguments.format, arguments.dpi)}")


def _print_label_hints(signals: SignalSet) -> None:
    from sdp.gallery.axis_labels import UNSTATED_AXIS_LABEL, format_axis_label
    from sdp.utils.plotting import find_chinese_fonts

    if format_axis_label(signals) == UNSTATED_AXIS_LABEL:
        print("The data state no axis unit. To label the axes, pass --x-unit and --y-unit.")
    has_cjk_labels = any(max(label) >= _FIRST_CJK_CHARACTER for label in signals.class_rows)
    if has_cjk_labels and not find_chinese_fonts():
        print("The figures need a Chinese font to render the labels. Install Noto Sans CJK.")
