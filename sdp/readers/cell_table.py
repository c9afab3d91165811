"""A table's cells as text or numbers, with errors that locate the cell."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from sdp.exceptions import InputError
from sdp.readers.notation import THOUSANDS_HINT, find_ambiguous_number


@dataclass(frozen=True)
class CellTable:
    """The rows below a header.

    Args:
        path: The file.
        header: The name of every column of the file.
        cells: Some of the columns, keyed by their index in ``header``. The row index is the line
            number.
        decimal: The decimal mark.
        location_names: What an error message calls a row and a column.
    """

    path: Path
    header: list[str]
    cells: pd.DataFrame
    decimal: str
    location_names: tuple[str, str] = ("line", "column")

    @cached_property
    def _lowercase_names(self) -> dict[int, str]:
        return {column: self.header[column].lower() for column in self.cells.columns}

    def find_column(self, name: str) -> int | None:
        """Return the index of the column ``name``, in any letter case, or None."""
        key = name.strip().lower()
        columns = [column for column, other in self._lowercase_names.items() if other == key]
        if len(columns) > 1:
            raise InputError(f"{self.path} has {len(columns)} columns named '{name}'. Keep one.")
        return columns[0] if columns else None

    def get_text(self, column: int, allow_empty: bool = False) -> np.ndarray:
        """Return a column as written, without surrounding spaces."""
        return _convert_to_numpy(self._get_stripped(column, allow_empty))

    def get_categories(self, column: int) -> np.ndarray:
        """Return a column of category names, such as labels or specimen ids.

        Names that differ only in letter case raise an error that locates the cell.
        """
        codes, distinct = self._get_stripped(column, allow_empty=False).factorize()
        names = _convert_to_numpy(distinct)
        if not distinct.str.lower().is_unique:
            first_names: dict[str, str] = {}
            for code, name in enumerate(names.tolist()):
                if (first := first_names.setdefault(name.lower(), name)) != name:
                    hint = f"An earlier row has '{first}'. Use one spelling, or distinct names."
                    raise self.make_cell_error(int(np.argmax(codes == code)), column, hint)
        return names[codes]

    def get_numbers(self, columns: list[int], hint: str = "") -> np.ndarray:
        """Return ``columns`` as a matrix of finite numbers. ``hint`` ends the error otherwise."""
        numbers = self.parse_numbers(columns)
        if not np.isfinite(numbers).all():
            row, index = np.argwhere(~np.isfinite(numbers))[0]
            hint = hint or "Put a number there, or remove the row."
            raise self.make_cell_error(row, columns[index], hint)
        return numbers

    def parse_numbers(self, columns: list[int]) -> np.ndarray:
        """Return ``columns`` as a matrix, with NaN for each cell that is not a number."""
        cells = self.cells[columns].copy(deep=False)
        for column in cells.columns[[dtype.kind not in "iuf" for dtype in cells.dtypes]]:
            texts = cells[column].astype(str).str.normalize("NFKC").str.strip()
            marked = texts[texts.str.contains("," if self.decimal == "." else ".", regex=False)]
            # The known decimal comma is added as evidence for the cells with a point.
            evidence = [] if self.decimal == "." else ["0,5"]
            if ambiguous := find_ambiguous_number([*marked, *evidence]):
                row = int((texts == ambiguous).argmax())
                raise self.make_cell_error(row, column, THOUSANDS_HINT)
            texts = texts.str.replace(",", ".").str.replace("\u2212", "-")
            cells[column] = pd.to_numeric(texts, errors="coerce")
        return cells.to_numpy(dtype=float)

    def make_cell_error(self, row: int, column: int, hint: str) -> InputError:
        """Return an error that gives the location and the content of a cell, then ``hint``."""
        cell = self.cells[column].iloc[row]
        content = "is empty" if pd.isna(cell) or not str(cell).strip() else f"holds '{cell}'"
        row_name, column_name = self.location_names
        location = f"{row_name} {self.cells.index[row]}, {column_name} '{self.header[column]}'"
        return InputError(f"{self.path}, {location} {content}. {hint}")

    def _get_stripped(self, column: int, allow_empty: bool) -> pd.Series:
        texts = self.cells[column].fillna("").astype("str").str.strip()
        if not allow_empty and (is_empty := texts == "").any():
            row = int(is_empty.argmax())
            raise self.make_cell_error(row, column, "Fill it in, or remove the row.")
        return texts


def _convert_to_numpy(texts: pd.Series | pd.Index) -> np.ndarray:
    """Convert to fixed-width strings. Passing the width saves NumPy a pass over them."""
    width = int(texts.str.len().max()) if len(texts) else 1
    return texts.to_numpy(dtype=object).astype(f"U{max(1, width)}")
