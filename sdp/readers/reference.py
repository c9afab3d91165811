"""The reference pulse of an ultrasonic measurement."""

from itertools import dropwhile
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import score_axis
from sdp.readers.column_scans import read_export_lines
from sdp.readers.formats.wav import read_wav
from sdp.readers.notation import infer_decimal_mark, is_number, parse_number
from sdp.readers.options import ReadOptions
from sdp.readers.read import read
from sdp.readers.text import SEPARATORS


def read_reference(file: str | Path) -> tuple[np.ndarray, float | None]:
    """Return the pulse and, if the file states it, its sample rate.

    ``file`` is a WAV file, text with one number a line, or any other file that ``read`` accepts,
    such as an oscilloscope's export or a table, whose scans are averaged.
    """
    path = Path(file)
    if not path.is_file():
        raise InputError(f"The reference pulse {path} is not a file. Check its path.")
    sample_rate: float | None
    if path.suffix.lower() == ".wav":
        pulse, sample_rate = read_wav(path)
    elif (numbers := _read_single_column(path)) is not None:
        pulse = numbers
        sample_rate = None
    else:
        pulse, sample_rate = _read_mean_scan(path)
    if not np.isfinite(pulse).all() or np.ptp(pulse) == 0:
        raise InputError(
            f"The reference pulse {path} is flat or has missing values. Record it again."
        )
    return pulse, sample_rate


def _read_single_column(path: Path) -> np.ndarray | None:
    """Return the numbers of a file with one a line below any titles, or None for another file."""
    lines = read_export_lines(path, ReadOptions())
    lines = [cell for line in lines if (cell := line.partition("#")[0].strip(f'{SEPARATORS} "'))]
    cells = lines[0].split() if len(lines) == 1 else lines
    rows = list(dropwhile(lambda cell: not is_number(cell), cells))
    numbers = [parse_number(cell) for cell in rows]
    if len(rows) <= max(1, len(cells) / 2) or None in numbers:
        return None
    # Rows such as '0,512' and '1,498' are an index and an integer, not a decimal number.
    first_parts = [parse_number(cell.partition(",")[0]) for cell in rows if "," in cell]
    if score_axis(np.array(first_parts, dtype=float)):
        return None
    infer_decimal_mark(path, rows)  # Raises if a comma may separate thousands.
    return np.array(numbers)


def _read_mean_scan(path: Path) -> tuple[np.ndarray, float | None]:
    try:
        signals = read(path, truth=False)
    except InputError as error:
        raise InputError(
            f"{error} A reference may also be one number a line, or a WAV file."
        ) from error
    return signals.values.mean(axis=0), signals.sample_rate
