"""Orange's table headers: two rows of types and flags below the names, or prefixes on the names."""

import re
from dataclasses import replace

from sdp.readers.axes import parse_channel
from sdp.readers.delimited import Header
from sdp.readers.options import ReadOptions

MISSING_VALUE = "?"

_CONTINUOUS = ("c", "continuous")
_FLAGS = re.compile(r"((class|c|meta|m|ignore|i|weight|w|[^\s=]++=\S*+)( ++|$))*+")
_PREFIXED_NAME = re.compile(r"(?=\w)([cmiw]?)([CDST]?)#(.+)")


def convert_orange_header(header: Header, options: ReadOptions) -> Header | None:
    """Return the equivalent one-row header of an Orange table, or None for another table.

    The class column is renamed ``label``, or ``target`` if it is continuous, unless the table has
    such a column or ``options`` choose one.
    """
    names = header.cells
    types = header.get_row(0)
    flags = header.get_row(1)
    matches = [_PREFIXED_NAME.fullmatch(name) for name in names]
    channel_types = [kind for name, kind in zip(names, types, strict=True) if parse_channel(name)]
    if sum(kind.lower() in _CONTINUOUS for kind in channel_types) > len(channel_types) / 2:
        header = header.skip_row()
        if any(flags) and all(map(_FLAGS.fullmatch, flags)):
            header = header.skip_row()
        else:
            flags = [""] * len(names)
    elif any(matches):
        parts = [
            match.groups() if match else ("", "", name)
            for match, name in zip(matches, names, strict=True)
        ]
        flags, types, names = map(list, zip(*parts, strict=True))
    else:
        return None

    initials = [{word[0] for word in flag.split() if "=" not in word} for flag in flags]
    # A flagged column is no feature, even if a number names it.
    names = [
        f"column {name}" if roles and parse_channel(name) else name
        for name, roles in zip(names, initials, strict=True)
    ]
    class_columns = [column for column, roles in enumerate(initials) if "c" in roles]
    is_chosen = options.columns.label or options.columns.target
    has_y = not {"label", "target"}.isdisjoint(name.lower() for name in names)
    if len(class_columns) == 1 and not is_chosen and not has_y:
        (column,) = class_columns
        if names[column].lower() not in options.columns.specified_names:
            names[column] = "target" if types[column].lower() in _CONTINUOUS else "label"
    return replace(header, cells=names)
