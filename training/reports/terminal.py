"""Printing of tables in the terminal."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

_MAX_WIDTH = 500


def print_table(cells: pd.DataFrame) -> None:
    """Print a table of text. A narrow terminal wraps its lines, so that no value is truncated."""
    table = Table(*cells.columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in cells.itertuples(index=False):
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=_MAX_WIDTH)
    with console.capture() as capture:
        console.print(table)
    # The padding of the last column would wrap in a terminal that the text itself fits.
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))
