"""JCAMP-DX files, with the departures from the standard that instruments write."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.formats.ratios import divide_by_reference
from sdp.readers.formats.traces import Trace, build_from_traces, load_traces
from sdp.readers.numeric_block import read_lines
from sdp.readers.options import MAX_VALUES, ReadOptions
from sdp.readers.roles import Role
from sdp.readers.text import Text
from sdp.signals import SignalSet
from sdp.units import RAMAN_SHIFT, convert_values, find_quantity, find_x_unit

_FLAGS = re.IGNORECASE | re.MULTILINE
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_BLOCK_START = re.compile(r"^(?=[ \t]*## ?TITLE *=)", _FLAGS)
_NUMERIC_RECORD = re.compile(
    r"^[ \t]*##([XY] ?FACTOR|FIRST ?[XY]|LAST ?X|DELTA ?X|M(?:IN|AX) ?[XY]) *=([^$\n]*)", _FLAGS
)
# The axis and the values are computed from these records.
_REQUIRED_NUMBERS = re.compile(r"[XY] ?FACTOR|(FIRST|LAST) ?X", re.IGNORECASE)
_TABLE = re.compile(
    r"^[ \t]*##(XY ?DATA|XY ?POINTS|PEAK ?TABLE) *=([^\n]*)\n((?:(?![ \t]*##)[^\n]*\n)*)", _FLAGS
)
_PAIR_LINE = re.compile(rf"[ \t]*({_NUMBER})[ \t,;]+{_NUMBER}[ \t;]*", re.IGNORECASE)
_DECIMAL_COMMA_PAIR = re.compile(r"^[ \t]*\d+,\d+[,;][ \t]+-?\d+,\d+[ \t]*$", _FLAGS)
_ROLE_IN_TITLE = re.compile(r"(?:.*: *)?(dark|reference|background|baseline)(?: spectrum)?", re.I)
_TITLE_ROLES = {
    "dark": Role.DARK,
    "reference": Role.REFERENCE,
    "background": Role.REFERENCE,
    "baseline": Role.BASELINE,
}
# Columns beside the values: imaginary parts, and the widths and multiplicities of peaks.
_AUXILIARY_COLUMN = re.compile(r"[iwm]|.*imag.*", re.IGNORECASE)


def read_jcamp(path: Path, options: ReadOptions) -> SignalSet:
    """Read each block that holds a sample's spectrum as a scan."""
    # Bytes that are invalid in the encoding pass through: old files have Latin-1 in their titles.
    lines = read_lines(Text(path, options.encoding, errors="surrogateescape"), MAX_VALUES)
    _, *blocks = _BLOCK_START.split("\n".join(lines))
    if not blocks:
        raise InputError(
            f"{path} is not a JCAMP-DX file: it has no ##TITLE= line in {options.encoding}. "
            "Check its extension, or pass `encoding`."
        )
    if len(blocks) == 1 and _lacks_only_end_record(blocks[0]):
        blocks[0] += "##END=\n"
    content = "".join(_standardize_block(path, block) for block in blocks)
    traces = load_traces(path, content.encode(errors="surrogateescape"), "JCAMP-DX", "jdx")
    has_spectrum = any(trace.properties.get("kind") != "peak_table" for trace in traces)
    traces = [_describe_block(trace, len(traces) > 1, has_spectrum) for trace in traces]
    if any("OCEAN" in trace.properties.get("origin", "").upper() for trace in traces):
        traces = _add_ocean_result(path, traces)
    return build_from_traces(path, traces, options, one_measurement=False)


def _lacks_only_end_record(block: str) -> bool:
    """Return whether the last line is complete, and the point count can show any missing one."""
    labels = block.upper()
    return block.endswith("\n") and "##NPOINTS" in labels and "##END" not in labels


def _standardize_block(path: Path, block: str) -> str:
    """Rewrite decimal commas as points, and tables of x and y pairs as ``##XYPOINTS``."""
    has_decimal_commas = bool(_DECIMAL_COMMA_PAIR.search(block)) or any(
        re.search(r"\d,\d", value) for _, value in _NUMERIC_RECORD.findall(block)
    )

    def standardize_record(match: re.Match[str]) -> str:
        label = match[1]
        value = match[2].strip().replace(",", ".")
        if value and _REQUIRED_NUMBERS.fullmatch(label) and not re.fullmatch(_NUMBER, value, re.I):
            raise InputError(f"{path}: ##{label}= must be a number, got {value[:40]!r}. Fix it.")
        return f"##{label}={value} "

    def standardize_table(match: re.Match[str]) -> str:
        label, variables, rows = match.groups()
        if has_decimal_commas and "." not in rows:
            rows = re.sub(r"(?<=\d),(?=\d)", ".", rows)
        if "DATA" in label.upper() and ("++" not in variables or _has_uneven_pairs(rows)):
            label = "XYPOINTS"
            variables = "(XY..XY)"
        return f"##{label}={variables}\n{rows}"

    return _TABLE.sub(standardize_table, _NUMERIC_RECORD.sub(standardize_record, block))


def _has_uneven_pairs(rows: str) -> bool:
    """Return whether each line is one x and y pair, with x not on the even axis of ##XYDATA."""
    positions = []
    for line in filter(str.strip, rows.split("\n")):
        if not (match := _PAIR_LINE.fullmatch(line)):
            return False
        positions.append(match[1])
    axis = np.array(positions, float)
    if len(axis) < 3 or not np.isfinite(axis).all():
        return False
    rounding = 10.0 ** -max(len(position.partition(".")[2]) for position in positions)
    even_axis, step = np.linspace(axis[0], axis[-1], len(axis), retstep=True)
    return bool(np.abs(axis - even_axis).max() > 2 * rounding + 0.01 * abs(step))


def _describe_block(trace: Trace, has_other_blocks: bool, has_spectrum: bool) -> Trace:
    """Set the role, title and axis unit from the block's records."""
    properties = trace.properties
    role = trace.role
    x_unit = trace.x_unit
    title = properties.get("title", "")
    if has_other_blocks and (match := _ROLE_IN_TITLE.fullmatch(title)):
        role = _TITLE_ROLES[match[1].lower()]
    is_peak_list = has_spectrum and properties.get("kind") == "peak_table"
    if is_peak_list or _AUXILIARY_COLUMN.fullmatch(properties["channel_name"]):
        role = Role.AUXILIARY
    if role is Role.RESULT and find_quantity(trace.quantity or "") == "single_beam":
        role = Role.RAW
    is_raman = "RAMAN" in properties.get("data_type", "").upper()
    if is_raman and find_x_unit(x_unit or "cm-1") == "cm-1":
        x_unit = RAMAN_SHIFT
    return replace(trace, role=role, x_unit=x_unit, titles=[trace.name])


def _add_ocean_result(path: Path, traces: list[Trace]) -> list[Trace]:
    """Compute (sample - dark) / (reference - dark) for an Ocean Optics export.

    All three blocks hold counts, although each states the quantity of the result.
    """
    by_role = {trace.role: trace for trace in traces}
    if len(traces) == 1 or len(by_role) < len(traces) or Role.RESULT not in by_role:
        return traces
    sample = by_role[Role.RESULT]
    reference = by_role.get(Role.REFERENCE)
    signals = [
        replace(trace, quantity="counts", role=Role.RAW if trace is sample else trace.role)
        for trace in traces
    ]
    family = (find_quantity(sample.quantity or "", allow_symbols=True) or "").split("_")[0]
    if reference is None or family not in ("absorbance", "reflectance", "transmittance"):
        return signals
    if any(trace.values.shape != sample.values.shape for trace in traces):
        raise InputError(f"{path}: its blocks have different point counts. Export it again.")
    dark = by_role[Role.DARK].values if Role.DARK in by_role else 0
    ratio, notes = divide_by_reference(path, sample.values - dark, reference.values - dark)
    if family == "absorbance":
        quantity = family
        values = convert_values(ratio, "transmittance_fraction", family)
    else:
        quantity = f"{family}_percent"
        values = 100 * ratio
    return [replace(sample, name=family, values=values, quantity=quantity, notes=notes), *signals]
