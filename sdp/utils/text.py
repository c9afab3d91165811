"""User text: spelling variants of a name, and escaping for spreadsheets."""

import re
import unicodedata

# Text such as -10, +ve and ++ cannot compute anything, so it is not escaped.
_FORMULA = re.compile(r"'*(?![-+]+[^\W\d_]*$|[-+]\d+([.,]\d+)?$)(?=[=+\-@\t\r].)", flags=re.DOTALL)
_MAX_LISTED_NAMES = 10


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate ``text`` as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Invert ``escape_formula``."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def normalize_name(name: str) -> str:
    """Return ``name`` in Unicode form NFKC, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def format_names(names: list[str]) -> str:
    """Join the first few ``names`` with commas."""
    suffix = ", ..." if len(names) > _MAX_LISTED_NAMES else ""
    return ", ".join(names[:_MAX_LISTED_NAMES]) + suffix
