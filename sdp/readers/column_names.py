"""The role and the quantity that the name of a value column implies."""

import re
import unicodedata

from sdp.readers.roles import Block, Role
from sdp.units import find_quantity

_DEVIATION = (
    r"sd|std|stdev|stddev|std (dev|deviation|err|error)|standard (deviation|error)|sigma|err"
    r"|error|uncertainty|variance"
)
_SIGNAL = r"( (signal|counts|spectrum|scan|intensity))?"
# Each expression must match a whole name, in lower case, without its unit and punctuation.
_ROLE_NAMES = {
    Role.DEVIATION: _DEVIATION,
    Role.DARK: rf"dark( (current|reference|ref))?{_SIGNAL}",
    Role.REFERENCE: rf"((white )?(reference|ref)|background){_SIGNAL}",
    Role.BASELINE: r"baseline( (100|0) ?%[tr])?",
    Role.RAW: rf"(sample|target|raw|raw data|scope){_SIGNAL}|counts|intensity|photon counts",
    Role.AUXILIARY: r"pixel|pixels|index|chan|channel|fwhm",
}
# Words that may accompany the name of a quantity without naming a specimen.
_QUANTITY_WORDS = re.compile(
    r"absorbance|abs|absolute|relative|mean|average|transmi\w+|reflect\w+|irradiance|radiance"
    r"|kubelka|munk|percent\w*|fraction|log|au|[afrtu]|%[rt]?|[rt]%"
)
_UNIT = re.compile(r"[(\[][^)\]]{0,80}[)\]]")


def describe_columns(names: dict[int, str]) -> dict[int, Block]:
    """Return the role and quantity of each value column of a table, from ``names`` by index.

    A column whose name implies no role is a scan, and that name is the scan's. Only beside a
    column named after a quantity, such as ``Absorbance``, is its role unknown.
    """
    keys = {index: _normalize_name(name) for index, name in names.items()}
    stems = {re.sub(r" (mean|average|avg)$", "", key) for key in keys.values()}
    roles = {index: _find_role(key, stems) for index, key in keys.items()}
    candidates = [index for index, role in roles.items() if role in (None, Role.RAW)]
    quantities = {
        index: find_quantity(name, allow_symbols=candidates == [index])
        for index, name in names.items()
    }
    unassigned = [index for index, role in roles.items() if role is None]
    # 'ABS' beside 'PET' is a polymer, not an absorbance.
    results = {
        index
        for index in unassigned
        if quantities[index] and _is_quantity_name(keys[index]) and names[index] != "ABS"
    }
    has_scan_names = not results and bool(unassigned)
    # Differently named scans are all read, whatever their quantities.
    is_one_measurement = results.issuperset(unassigned)
    blocks = {}
    for index, name in names.items():
        role = roles[index]
        if index in results or (has_scan_names and role in (None, Role.RAW)):
            role = Role.RESULT
        elif role is None:
            role = Role.RESULT if quantities[index] else Role.UNKNOWN
        label = _UNIT.sub("", name).strip()
        quantity = quantities[index] if is_one_measurement else None
        blocks[index] = Block(label or name or f"column {index + 1}", role, quantity)
    return blocks


def _normalize_name(name: str) -> str:
    name = _UNIT.sub(" ", unicodedata.normalize("NFKC", name).lower())
    name = re.sub(r"(?<=\S) #\d+$", "", name)
    return " ".join(re.findall(r"(?:[^\W_]|%)+", name))


def _find_role(key: str, stems: set[str]) -> Role | None:
    """Return the role that the normalized name ``key`` implies, or None for a scan or result."""
    for role, expression in _ROLE_NAMES.items():
        if re.fullmatch(expression, key):
            return role
    # 'oak sd' is a deviation only if there is a column 'oak'.
    match = re.fullmatch(rf"(?P<a>.+?) (?:{_DEVIATION})|(?:{_DEVIATION})(?: of)? (?P<b>.+)", key)
    return Role.DEVIATION if match and (match["a"] or match["b"]) in stems else None


def _is_quantity_name(key: str) -> bool:
    return all(_QUANTITY_WORDS.fullmatch(word) for word in key.split())
