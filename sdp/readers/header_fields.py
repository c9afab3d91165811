"""The ``key: value`` lines above a table, which may state units, a point count or a sample rate."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.notation import NUMBER
from sdp.units import SECONDS_PER_UNIT, find_quantity, find_x_unit

# Keys are compared in lower case, without spaces and punctuation.
_X_UNIT_KEYS = ("xunits", "xunit", "xaxisunits", "xaxisunit", "xaxismode", "xlabel", "axisunit1")
_Y_UNIT_KEYS = ("yunits", "yunit", "yaxisunits", "yaxisunit", "yaxismode", "ylabel")
_POINT_COUNT_KEYS = (
    *("npoints", "numberofpoints", "numberofdatapoints", "nrofdatapoints"),
    "numberofxvalues",  # ECOSTRESS
    *("digitalresolution", "numberofmeasurementpoints"),  # NIRscan
    *("numberofpixelsinspectrum", "numberofpixelsinprocessedspectrum"),  # Ocean
    "numberofpixelsinfile",
)
_HERTZ_PER_UNIT = {"": 1, "hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}

_FIELD = re.compile(r'([^:=\t,;|]+)"?([:=\t,;|])[\s,;|"]*(.*)')
_NUMBER_WITH_UNIT = re.compile(rf"({NUMBER}) *([a-zµμ]*)", re.IGNORECASE)
_MAX_FIELD_LENGTH = 200


class HeaderFields:
    """The fields of the header ``lines``. Of several with one key, the first counts."""

    def __init__(self, lines: Iterable[str]) -> None:
        """Parse the lines that have a key and a value."""
        self._values: dict[str, str] = {}
        for line in lines:
            if match := _FIELD.match(line[:_MAX_FIELD_LENGTH]):
                key, separator, value = match.groups()
                # A value ends at the next cell, unless the comma may be a decimal mark.
                is_csv = separator == "," or line[match.end(2) :].startswith(",")
                value = re.split(r'[\t;|",]' if is_csv else r'[\t;|"]|,(?!\d)', value)[0]
                self._values.setdefault(re.sub(r"[\W_]", "", key.lower()), value.strip())

    def get_text(self, *keys: str) -> str:
        """Return the first non-empty value among ``keys``, or ``""``."""
        return next((value for key in keys if (value := self._values.get(key))), "")

    def get_number(self, *keys: str) -> float | None:
        """Return the finite number at the start of the value of ``keys``, or None."""
        return self._get_number_and_unit(*keys)[0]

    def get_x_unit(self) -> str | None:
        """Return the stated axis unit, or None."""
        # OceanView's axis mode 'Wavelengths' is in nanometers.
        is_nanometers = self.get_text("xaxismode").lower() == "wavelengths"
        return "nm" if is_nanometers else find_x_unit(self.get_text(*_X_UNIT_KEYS))

    def get_quantity(self) -> str | None:
        """Return the stated quantity of the values, or None."""
        return find_quantity(self.get_text(*_Y_UNIT_KEYS), allow_symbols=True)

    def get_sample_interval(self) -> float | None:
        """Return the time between samples in seconds, from a stated interval or rate, or None."""
        interval, unit = self._get_number_and_unit("sampleinterval", "sampleintervals")
        if interval and (factor := SECONDS_PER_UNIT.get(find_x_unit(unit or "s"))):
            return abs(interval) * factor
        rate, unit = self._get_number_and_unit("samplerate", "samplingrate", "sampleratehz")
        if rate and (factor := _HERTZ_PER_UNIT.get(unit.lower())):
            return 1 / abs(rate * factor)
        return None

    def get_point_count(self) -> float | None:
        """Return the stated number of points, or None."""
        return self.get_number(*_POINT_COUNT_KEYS)

    def _get_number_and_unit(self, *keys: str) -> tuple[float | None, str]:
        match = _NUMBER_WITH_UNIT.match(self.get_text(*keys))
        if not match:
            return None, ""
        number = float(match[1].replace(",", "."))
        return (number, match[2]) if math.isfinite(number) else (None, "")


def validate_point_count(path: Path, point_count: int, stated_count: float | None) -> None:
    """Raise if a file has fewer points than it states."""
    if stated_count and point_count < stated_count:
        raise InputError(
            f"{path} is truncated: it states {stated_count:.0f} points and has {point_count}. "
            "Copy or export it again."
        )
