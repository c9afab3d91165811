"""Exclusion of scans, specimens and classes by name."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from sdp.exceptions import InputError, raise_if_problems
from sdp.readers.builder import get_scan_name
from sdp.signals import SignalSet
from sdp.utils.text import format_names, normalize_name

_KINDS = ("class", "specimen", "scan")


def exclude_scans(parts: dict[str, SignalSet], names: Sequence[str]) -> dict[str, SignalSet]:
    """Return the sources without the named scans, specimens and classes, and with a note on them.

    Args:
        parts: The scans of each source, by the source's name. One that is left empty is dropped.
        names: Each may start with ``class:``, ``specimen:`` or ``scan:``. A specimen id may follow
            its class, and a scan's name its source, as in ``oak/1`` and ``new/a.asd``.

    Raises:
        InputError: A name matches nothing or is ambiguous, or no scan is left.
    """
    if not names:
        return parts
    aliases = _list_aliases(parts)
    masks, descriptions, problems = [], [], []
    for name in dict.fromkeys(names):
        try:
            kind, mask = _match_name(normalize_name(name), aliases)
        except InputError as error:
            problems.append(str(error))
            continue
        masks.append(mask)
        description = f"{kind} {name.removeprefix(f'{kind}:')}"
        descriptions.append(description + (f" ({mask.sum()} scans)" if mask.sum() > 1 else ""))
    source = format_names([part.source for part in parts.values()])
    raise_if_problems(problems, f"Correct `exclude`. 'sdp convert' lists the names in {source}.")
    is_kept = ~np.any(masks, axis=0)
    if not is_kept.any():
        raise InputError(f"`exclude` leaves no scan of {source}. Exclude fewer names.")
    note = f"Excluded {np.sum(~is_kept)} of {len(is_kept)} scans: {', '.join(descriptions)}."
    part_masks = np.split(is_kept, np.cumsum([len(part) for part in parts.values()])[:-1])
    return {
        name: replace(part.take(mask), notes=(*part.notes, note))
        for (name, part), mask in zip(parts.items(), part_masks, strict=True)
        if mask.any()
    }


def _list_aliases(parts: dict[str, SignalSet]) -> dict[str, np.ndarray]:
    """Return, for each of ``_KINDS``, an array with a row of names for each scan."""
    rows: dict[str, list[tuple[str, ...]]] = {kind: [] for kind in _KINDS}
    for source_name, part in parts.items():
        labels, specimens = (
            [""] * len(part) if column is None else column.tolist()
            for column in (part.labels, part.specimens)
        )
        for sample, label, specimen in zip(part.samples.tolist(), labels, specimens, strict=True):
            short_id = specimen.removeprefix(f"{label}/")
            rows["class"].append((label,))
            rows["specimen"].append((short_id, f"{label}/{short_id}" if short_id else ""))
            rows["scan"].append((sample, sample.rpartition("/")[2], f"{source_name}/{sample}"))
    return {kind: np.vectorize(normalize_name, otypes=[object])(rows[kind]) for kind in _KINDS}


def _match_name(name: str, aliases: dict[str, np.ndarray]) -> tuple[str, np.ndarray]:
    """Return the kind of thing that ``name`` denotes, and a mask of its scans."""
    masks = {}
    for kind in _KINDS:
        key = name.removeprefix(f"{kind}:")
        is_match = aliases[kind] == key
        if kind == "scan" and not is_match.any():
            is_match = aliases[kind] == get_scan_name(key)
        if key and is_match.any():
            masks[kind] = is_match.any(axis=1)
    if not masks:
        known_names = {alias for rows in aliases.values() for alias in rows.flat}
        by_folded_case = {alias.casefold(): alias for alias in sorted(known_names) if alias}
        close_names = get_close_matches(name.casefold(), by_folded_case, n=1)
        hint = f" Did you mean '{by_folded_case[close_names[0]]}'?" if close_names else ""
        raise InputError(f"No class, specimen or scan is named '{name}'.{hint}")
    kind, mask = next(iter(masks.items()))
    if any((other != mask).any() for other in masks.values()):
        choices = " or ".join(f"{kind}:{name}" for kind in masks)
        raise InputError(f"'{name}' is ambiguous. Write {choices}.")
    full_names = list(dict.fromkeys(aliases[kind][mask, -1]))
    if len(full_names) > 1:
        raise InputError(f"'{name}' is ambiguous. Choose from {format_names(full_names)}.")
    return kind, mask
