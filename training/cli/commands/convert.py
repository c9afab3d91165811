"""``sdp convert``: write any supported data as a plain table."""

from argparse import Namespace

from training.cli.arguments import Subparsers, add_command, add_data_arguments, add_output_argument


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "convert", "convert data to a table with one scan a row")
    add_output_argument(parser, "output table", "table.csv")
    add_data_arguments(parser, several=True)
    parser.set_defaults(handler=run_convert)


def run_convert(arguments: Namespace) -> None:
    """Read the data and write the table."""
    from sdp.alignment import describe_axis
    from sdp.screening import describe_excluded_scans
    from sdp.specimens.checks import check_specimen_ids
    from sdp.specimens.resolve import describe_specimens
    from training.cli.inputs import read_stored_signals
    from training.cli.outputs import print_messages, print_reading_notes, validate_outputs
    from training.reports.tables import convert_to_table, validate_table_path, write_table

    signals = read_stored_signals(arguments)
    validate_outputs([arguments.out], signals, arguments.data, [arguments.labels])
    validate_table_path(arguments.out)
    # Ids in a 'group' column are trusted later, so they are checked before they are written.
    signals = check_specimen_ids(signals)
    print_reading_notes(signals)
    if signals.specimens is not None:
        print_messages(describe_specimens(signals))
    if signals.excluded:
        print_messages(describe_excluded_scans(signals.excluded))
    write_table(convert_to_table(signals), arguments.out)
    print(f"Wrote {len(signals)} scans of {describe_axis(signals.axis)} to {arguments.out}")
