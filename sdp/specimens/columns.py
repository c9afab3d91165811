"""Recognition of column names that denote specimen ids."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from sdp.utils.text import normalize_name

STANDARD_COLUMNS = ("group", "specimen")
# In order of precedence. Each may be followed by a suffix such as "ID" or "no.".
_SPECIMEN_WORDS = (
    *STANDARD_COLUMNS,
    *("tree", "individual", "subject", "patient", "animal", "plant", "voucher", "accession"),
    *("log", "board", "plank", "block", "disc", "disk", "core", "piece", "sample"),
    *("树号", "样木", "试件", "试样", "标本", "样品"),
)
_SUFFIX = re.compile(r"(ids?|identifier|number|num|no|nr|code|name|编号)$")


def get_specimen_rank(column_name: str) -> int | None:
    """Return the precedence of a name that denotes specimen ids (0 is highest), or else None."""
    letters = re.sub(r"[\W_]", "", normalize_name(column_name).casefold())
    # A plain 'sample' or 'sample name' column names the scans.
    if letters in ("sample", "samplename"):
        return None
    word = _SUFFIX.sub("", letters)
    if word not in _SPECIMEN_WORDS:
        close_matches = get_close_matches(word, STANDARD_COLUMNS, n=1, cutoff=0.8)
        # 'species' is two edits from 'specimen'.
        if not close_matches or word.startswith("specie"):
            return None
        word = close_matches[0]
    return _SPECIMEN_WORDS.index(word)


def have_digits(ids: Iterable[str]) -> bool:
    """Return whether most of the distinct, non-empty ``ids`` have a digit, unlike class names."""
    distinct = set(ids) - {""}
    return sum(bool(re.search(r"\d", name)) for name in distinct) > len(distinct) / 2
