"""Bruker OPUS files, which hold one measurement as up to a dozen blocks."""

from dataclasses import replace
from pathlib import Path

from sdp.readers.formats.traces import Trace, build_from_traces, load_traces
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Role
from sdp.signals import SignalSet

# Indices into the fields of a block's type.
_DATA_KIND = 3
_DERIVATIVE_ORDER = 4
# The bits of the data kind above these five number an additional detector.
_DATA_KIND_BITS = 5
# These data kinds hold intensity over time and interferogram series.
_AUXILIARY_KINDS = (7, 8)


def read_opus(path: Path, options: ReadOptions) -> SignalSet:
    """Read the result block, or the sample's single beam if no result is stored."""
    traces = load_traces(path, path.read_bytes(), "Bruker OPUS", "0")
    # The sort is stable, and a processed copy of a block is listed before its original.
    traces = sorted(map(_describe_block, traces), key=_get_priority)
    primary_priorities: dict[Role, tuple[int, ...]] = {}
    selected_quantities = set()
    for index, trace in enumerate(traces):
        if trace.role in (Role.RESULT, Role.RAW):
            priority = _get_priority(trace)
            is_primary = primary_priorities.setdefault(trace.role, priority) == priority
            if not is_primary or trace.quantity in selected_quantities:
                traces[index] = replace(trace, role=Role.AUXILIARY)
            selected_quantities.add(trace.quantity)
    return build_from_traces(path, traces, options)


def _describe_block(trace: Trace) -> Trace:
    """Correct the role and quantity from the block's type."""
    block_type = trace.properties.get("block_type")
    if block_type and block_type[_DATA_KIND] % 2**_DATA_KIND_BITS in _AUXILIARY_KINDS:
        return replace(trace, role=Role.AUXILIARY)
    if block_type and block_type[_DERIVATIVE_ORDER]:
        quantity = f"{trace.quantity} derivative {block_type[_DERIVATIVE_ORDER]}"
        return replace(trace, quantity=quantity)
    return trace


def _get_priority(trace: Trace) -> tuple[int, ...]:
    """Return a sort key: underived blocks first, then the first detector, then series."""
    if not (block_type := trace.properties.get("block_type")):
        return ()
    detector = block_type[_DATA_KIND] >> _DATA_KIND_BITS
    return block_type[_DERIVATIVE_ORDER], detector, -len(trace.values)
