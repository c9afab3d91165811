"""Axis units and quantities: the tables of their names, and the conversions between them."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from sdp.exceptions import InputError

# A Raman shift is stored as an axis in cm-1, and is recognized later by its quantity.
RAMAN_SHIFT = "raman_shift"
RAMAN_INTENSITY = "raman_intensity"
# Ratios whose name does not state whether they are fractions or percentages.
UNSCALED_QUANTITIES = ("transmittance", "reflectance")
SECONDS_PER_UNIT: dict[str | None, float] = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

# In these tables '|' separates names. A name matches whole words, in any letter case, and
# punctuation other than '%' and '/' is ignored.
_X_UNIT_NAMES = {
    "nm": "nm|nanometer|nanometers|nanometre|nanometres",
    "um": "um|μm|micrometer|micrometers|micrometre|micrometres|micron|microns",
    "cm-1": "cm-1|1/cm",
    "s": "s|sec|second|seconds",
    "ms": "ms|millisecond|milliseconds",
    "us": "us|μs|microsecond|microseconds",
    "ns": "ns|nanosecond|nanoseconds",
}
# Names of an axis that imply its unit.
_AXIS_NAMES = {
    "cm-1": "wavenumber|wavenumbers|wave number|wave numbers|波数",
    RAMAN_SHIFT: "raman|ramanshift|rel. 1/cm|rel. cm-1|relative wavenumber|拉曼位移",
}
_QUANTITY_NAMES = {
    "absorbance": (
        "absorbance|abs|optical density|吸光度|log(1/R)|log(1/T)|log10(1/R)|log10(1/T)|log_1_r"
        "|log_1_t|log(1/reflectance)|log(1/transmittance)|log10(1/reflectance)"
        "|log10(1/transmittance)|log inverse reflectance|log reflectance"
    ),
    "transmittance": "transmittance|transmission|%T|T%|透过率|透射率",
    "reflectance": "reflectance|reflection|abs. reflectance|%R|R%|反射率",
    "kubelka_munk": "kubelka-munk|kubelka munk reflectance|f(R)",
    "single_beam": "single beam|singlebeam|single channel",
    RAMAN_INTENSITY: "raman intensity",
    "counts": "counts",
    "radiance": "radiance",
    "irradiance": "irradiance|abs. irradiance",
    "volts": "volt|volts",
    "millivolts": "millivolt|millivolts",
}
# Names that could as well be a scan's name, so they count only in a field that holds a unit.
_QUANTITY_SYMBOLS = {
    "absorbance": "A|OD",
    "transmittance": "T",
    "reflectance": "R",
    "kubelka_munk": "KM|K-M|K/M",
    "single_beam": "SB|EGY",
    "intensity": "intensity|int|arbitrary|arbitrary units|arbitrary intensity|arb. units",
    "volts": "V",
    "millivolts": "mV",
}
# Beside a quantity's name, these words mean that the values are some function of that quantity.
_FUNCTION_WORDS = frozenset(
    {"log", "ln", "lg", "derivative", "deriv", "inverse", "sd", "std", "stdev", "deviation"}
    | {"error", "uncertainty", "variance"}
)

_NANOMETERS_PER_UNIT: dict[str | None, float] = {"nm": 1, "um": 1e3}
# Quantities of one family differ by a factor: (family, value that represents 1).
_LINEAR_SCALES: dict[str | None, tuple[str, int]] = {
    "transmittance_fraction": ("transmittance", 1),
    "transmittance_percent": ("transmittance", 100),
    "reflectance": ("reflectance", 1),
    "reflectance_percent": ("reflectance", 100),
    "volts": ("voltage", 1),
    "millivolts": ("voltage", 1000),
    "counts": ("intensity", 1),
    "intensity": ("intensity", 1),
    RAMAN_INTENSITY: ("intensity", 1),
}
# A ratio of 0 converts to an absorbance of 6, as on most instruments.
_MIN_RATIO = 1e-6
_MAX_PLAUSIBLE_FRACTION = 1.2

type _Words = tuple[str, ...]


def _split_words(text: str) -> _Words:
    text = unicodedata.normalize("NFKC", text).lower()
    return tuple(re.findall(r"[a-zà-öø-ÿμ']+|\d+|[%/]|[^\W\d_a-zμ]+", text))


def _index_names(table: dict[str, str]) -> dict[_Words, str]:
    return {_split_words(name): key for key, names in table.items() for name in names.split("|")}


_X_UNIT_INDEX = _index_names(_X_UNIT_NAMES)
_AXIS_INDEX = _index_names(_AXIS_NAMES)
_QUANTITY_INDEX = _index_names(_QUANTITY_NAMES)
_SYMBOL_INDEX = _index_names(_QUANTITY_SYMBOLS)
_MAX_NAME_WORD_COUNT = max(map(len, _QUANTITY_INDEX))


def _match_names(words: _Words, index: dict[_Words, str]) -> tuple[set[str], set[str]]:
    """Return the keys whose names occur in ``words``, longest name first, and the other words."""
    keys = set()
    other_words = set()
    start = 0
    while start < len(words):
        candidates = (words[start : start + n] for n in range(_MAX_NAME_WORD_COUNT, 0, -1))
        name = next((candidate for candidate in candidates if candidate in index), None)
        if name:
            keys.add(index[name])
            start += len(name)
        else:
            other_words.add(words[start])
            start += 1
    return keys, other_words


@lru_cache
def find_x_unit(text: str) -> str | None:
    """Return the axis unit in a column name such as ``Wavelength (nm)``, or None.

    A Raman shift gives ``RAMAN_SHIFT``, which ``build_signal_set`` accepts as ``x_unit``.
    """
    # A name such as s01 is a scan id, not a unit.
    words = _split_words(re.sub(r"(?i)\b[mnu]?s(?=\d)", "", text))
    units, _ = _match_names(words, _X_UNIT_INDEX)
    axes, _ = _match_names(words, _AXIS_INDEX)
    if RAMAN_SHIFT in axes and (units == {"cm-1"} or (not units and "wavelength" not in words)):
        return RAMAN_SHIFT
    units = units or axes - {RAMAN_SHIFT}
    return units.pop() if len(units) == 1 else None


@lru_cache
def find_quantity(text: str, allow_symbols: bool = False) -> str | None:
    """Return the quantity in a column name such as ``%T``, with its scale if stated, or None.

    Args:
        text: A column name, or the value of a unit field.
        allow_symbols: Also accept symbols such as ``A`` and generic names such as ``Intensity``.
            Set it where ``text`` cannot be a scan's name: in a unit field, or above the only
            value column of a file.
    """
    words = _split_words(text)
    if allow_symbols and words in _SYMBOL_INDEX:
        return _SYMBOL_INDEX[words]
    quantities, other_words = _match_names(words, _QUANTITY_INDEX)
    # In 'Reflectance (Kubelka-Munk)' the ratio names only the measurement mode.
    if len(quantities) > 1 and ("absorbance" not in quantities or "log" in words):
        quantities -= set(UNSCALED_QUANTITIES)
    if len(quantities) != 1 or other_words & _FUNCTION_WORDS:
        return None
    quantity = quantities.pop()
    if quantity in UNSCALED_QUANTITIES and {"%", "percent", "percentage"} & set(words):
        return f"{quantity}_percent"
    if quantity in UNSCALED_QUANTITIES and {"fraction", "fractional"} & set(words):
        return f"{quantity}_fraction"
    return quantity


def normalize_x_unit(text: str | None) -> str | None:
    """Return the canonical name of a stated axis unit. An unknown one is only lowercased."""
    if not text:
        return None
    unit = find_x_unit(text) or text.strip().lower()
    return "cm-1" if unit == RAMAN_SHIFT else unit


def normalize_quantity(text: str | None, values: np.ndarray | None = None) -> str | None:
    """Return the canonical name of a stated quantity. An unknown one is only lowercased.

    A ratio with no stated scale is in percent if over a tenth of ``values`` exceed 2.
    """
    if not text:
        return None
    quantity = find_quantity(text, allow_symbols=True) or text.strip().lower()
    if quantity in UNSCALED_QUANTITIES:
        is_percent = values is not None and np.count_nonzero(values > 2) > 0.1 * values.size
        quantity = f"{quantity}_percent" if is_percent else f"{quantity}_fraction"
    return "reflectance" if quantity == "reflectance_fraction" else quantity


def is_unscaled(text: str | None) -> bool:
    """Return whether ``text`` names a ratio without stating fractions or percent."""
    return find_quantity(text or "", allow_symbols=True) in UNSCALED_QUANTITIES


def convert_axis(
    axis: np.ndarray, unit: str | None, to: str | None, quantity: str | None = None
) -> np.ndarray:
    """Convert channel positions from ``unit`` to the unit ``to``. The result may descend.

    ``quantity`` is that of the values, which distinguishes a Raman shift from a wavenumber.
    """
    unit, to = normalize_x_unit(unit), normalize_x_unit(to)
    if unit == to:
        return axis
    if unit in SECONDS_PER_UNIT and to in SECONDS_PER_UNIT:
        return axis * SECONDS_PER_UNIT[unit] / SECONDS_PER_UNIT[to]
    if unit == "cm-1" and _get_family(quantity) == "intensity":
        raise InputError(
            f"An axis in cm-1 with values in {quantity} is read as a Raman shift, which depends "
            f"on the laser wavelength and cannot be converted to {to}."
        )
    if not {unit, to} <= {"cm-1", *_NANOMETERS_PER_UNIT} or (axis <= 0).any():
        raise InputError(f"An axis in {unit} cannot be converted to {to}.")
    nanometers = 1e7 / axis if unit == "cm-1" else axis * _NANOMETERS_PER_UNIT[unit]
    return 1e7 / nanometers if to == "cm-1" else nanometers / _NANOMETERS_PER_UNIT[to]


def convert_values(
    values: np.ndarray, quantity: str | None, to: str | None, scale_guessed: bool = False
) -> np.ndarray:
    """Convert ``values`` from ``quantity`` to the quantity ``to``.

    With ``scale_guessed``, raise if values that were taken for fractions may be percentages.
    """
    quantity, to = normalize_quantity(quantity), normalize_quantity(to)
    if quantity == to:
        return values
    family, target_family = _get_family(quantity), _get_family(to)
    if scale_guessed and family in UNSCALED_QUANTITIES and _LINEAR_SCALES[quantity][1] == 1:
        _validate_fractions(values, family)
    if family in UNSCALED_QUANTITIES and to == "absorbance":
        return -np.log10((values / _LINEAR_SCALES[quantity][1]).clip(min=_MIN_RATIO))
    if quantity == "absorbance" and target_family in UNSCALED_QUANTITIES:
        return _LINEAR_SCALES[to][1] * 10 ** -values.clip(min=-300)
    if family and family == target_family:
        return values * (_LINEAR_SCALES[to][1] / _LINEAR_SCALES[quantity][1])
    raise InputError(f"Scans of {quantity} cannot be converted to {to}.")


def _get_family(quantity: str | None) -> str | None:
    return _LINEAR_SCALES[quantity][0] if quantity in _LINEAR_SCALES else None


def _validate_fractions(values: np.ndarray, family: str | None) -> None:
    """Raise if over a quarter of ``values`` are too high for fractions."""
    if np.mean(values > _MAX_PLAUSIBLE_FRACTION) > 0.25:
        raise InputError(
            f"The scale is not stated, and {family} from {values.min():.3g} to {values.max():.3g} "
            f"may be a percentage or a fraction. Pass `y_unit='{family}_percent'` or "
            f"`y_unit='{family}_fraction'`."
        )
