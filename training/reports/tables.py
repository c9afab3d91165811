"""Writing of tables, with text escaped so that no spreadsheet evaluates it as a formula."""

from pathlib import Path

import pandas as pd

from sdp.corrections import format_corrections
from sdp.signals import SignalSet
from sdp.utils.extensions import validate_extension
from sdp.utils.files import write_atomically
from sdp.utils.text import escape_formula


def convert_to_table(signals: SignalSet) -> pd.DataFrame:
    """Return the table, with one scan a row, that ``sdp.read`` reads back as ``signals``."""
    columns = {
        "sample": signals.samples,
        "label": signals.labels,
        "target": signals.targets,
        "group": signals.specimens,
        "fold": signals.folds,
        "genus": signals.genera,
        "claimed": signals.claims,
        "x_unit": signals.x_unit,
        "y_unit": signals.y_unit,
        "corrections": format_corrections(signals),
        "independent": 1 if signals.independent else None,
        **signals.metadata,
    }
    # Without ids, the annotations are kept, since training may infer the specimens from them.
    if signals.specimens is None:
        columns |= {name: texts for name, texts in signals.annotations.items() if name}
    metadata = pd.DataFrame({name: item for name, item in columns.items() if item is not None})
    channel_names = [f"{x:.10g}" for x in signals.axis]
    return metadata.join(pd.DataFrame(signals.values, columns=channel_names, copy=False))


def validate_table_path(path: Path) -> None:
    """Raise if the extension of ``path`` names a format that ``write_table`` does not write."""
    validate_extension(path, "a table", (".csv", ".tsv", ".txt", ".gz", ".parquet"))
    if path.suffix.lower() == ".gz":
        validate_extension(path.with_suffix(""), "a compressed table", (".csv", ".tsv", ".txt"))


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the table in the format that the extension names, which is CSV by default.

    In a text file, text that starts like a formula gets a leading apostrophe.
    """
    validate_table_path(path)
    if path.suffix.lower() == ".parquet":
        with write_atomically(path) as temporary_path:
            table.to_parquet(temporary_path, index=False)
        return
    texts = table.select_dtypes(exclude="number").map(_escape_cell)
    # Excel needs the byte order mark to detect UTF-8. ASCII files are written without it.
    encoding = "ascii" if texts.to_csv().isascii() else "utf-8-sig"
    separator = "\t" if path.name.lower().removesuffix(".gz").endswith(".tsv") else ","
    with write_atomically(path) as temporary_path:
        table.assign(**dict(texts.items())).to_csv(
            temporary_path, sep=separator, index=False, lineterminator="\n", encoding=encoding
        )


def _escape_cell(cell: object) -> object:
    return escape_formula(cell) if isinstance(cell, str) else cell
