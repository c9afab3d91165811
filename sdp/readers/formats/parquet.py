"""Parquet tables, in the layouts of a delimited table or with each scan in a list column."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sdp.exceptions import InputError
from sdp.readers.formats.array_metadata import build_from_matrix
from sdp.readers.formats.variables import build_from_variables
from sdp.readers.numeric_block import parse_numeric_block, read_lines
from sdp.readers.options import MAX_VALUES, ReadOptions, validate_byte_count, validate_size
from sdp.readers.tables.channels import find_channels
from sdp.readers.tables.column_table import read_column_table
from sdp.readers.tables.layout import find_row_header
from sdp.readers.tables.long_table import find_long_header, read_long_table
from sdp.readers.text import Text
from sdp.signals import SignalSet

# The layout is detected from this many rows, as it is in text.
_HEAD_ROW_COUNT = 100
_BYTES_PER_VALUE = 8


def read_parquet(path: Path, options: ReadOptions) -> SignalSet:
    """Read the table. Columns that are not channels are its metadata."""
    table = _load_table(path)
    if any(_is_list_column(column) for _, column in table.items()):
        return _read_list_columns(path, table, options)
    header = find_row_header(_format_as_text(path, table.head(_HEAD_ROW_COUNT)), options)
    if header is None or header.lines_above:
        validate_byte_count(path, _BYTES_PER_VALUE * table.size)
        text = _format_as_text(path, table)
        if long_header := find_long_header(text):
            return read_long_table(text, long_header, options)
        return read_column_table(parse_numeric_block(path, read_lines(text)), options)

    channels = find_channels(path, header, options)
    validate_size(path, len(table), len(channels.columns))
    try:
        values = table.iloc[:, channels.columns].to_numpy(dtype=float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: a channel column is not numeric ({error}). Fix it.") from error
    others = sorted(set(range(table.shape[1])) - set(channels.columns))
    columns = {table.columns[index]: table.iloc[:, index].to_numpy() for index in others}
    return build_from_matrix(
        path, values, channels.axis, columns, options, channels.x_unit, notes=channels.notes
    )


def _load_table(path: Path) -> pd.DataFrame:
    """Return the table, with a stored pandas index as its first columns."""
    try:
        with path.open("rb") as stream, pq.ParquetFile(stream) as file:
            # The metadata of a damaged column chunk would abort the process, so it is not read.
            groups = list(map(file.metadata.row_group, range(file.metadata.num_row_groups)))
            cell_count = sum(group.num_rows * group.num_columns for group in groups)
            stored_count = sum(group.total_byte_size for group in groups) // _BYTES_PER_VALUE
            if max(cell_count, stored_count) > MAX_VALUES:
                raise InputError(f"{path} is too large: the limit is {MAX_VALUES:,} values.")
            table = file.read().to_pandas(self_destruct=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError) as error:
        with path.open("rb") as stream:
            problem = "truncated or damaged" if stream.read(4) == b"PAR1" else "not a Parquet file"
        raise InputError(f"{path} is {problem}. Save it again.") from error
    if table.empty:
        raise InputError(f"{path} holds no scans. Export it again.")
    if any(table.index.names) or not isinstance(table.index, pd.RangeIndex):
        names = [name or "" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    return table.rename(columns=lambda name: str(name).strip())


def _format_as_text(path: Path, table: pd.DataFrame) -> Text:
    return Text(path, content=table.to_csv(sep="\t", index=False, lineterminator="\n"))


def _is_list_column(column: pd.Series) -> bool:
    first = column.iloc[0]
    return isinstance(first, np.ndarray) and first.dtype.kind in "iuf"


def _read_list_columns(path: Path, table: pd.DataFrame, options: ReadOptions) -> SignalSet:
    """Read list columns as matrices, or as vectors if all rows have the same list, as an axis."""
    variables = {}
    for name, column in table.items():
        if not _is_list_column(column):
            variables[name] = column.to_numpy()
            continue
        try:
            matrix = np.stack(column.to_numpy())
        except ValueError as error:
            raise InputError(
                f"{path}: the lists in column '{name}' differ in length. Save each axis to its "
                "own file."
            ) from error
        variables[name] = matrix[0] if (matrix == matrix[0]).all() else matrix
    return build_from_variables(path, variables, replace(options, layout="rows"))
