"""Selection of the scans that are explained."""

from collections.abc import Iterable

import numpy as np

from sdp.alignment import concatenate_scans
from sdp.exceptions import InputError
from sdp.signals import SignalSet
from training.data.batching import iterate_batches, replace_with_specimen_means
from training.model import Model
from training.postprocessing.verdicts import Verdict

MAX_SCAN_COUNT = 500


def select_scans(model: Model, parts: Iterable[SignalSet]) -> tuple[SignalSet, list[str]]:
    """Return a sample of the valid scans as the first step receives them, and notes on it."""
    if model.input_spec.averaged:
        all_scans = concatenate_scans([model.align_signals(part) for part in parts])
        parts = [replace_with_specimen_means(all_scans)]
    scans, total_count = _sample_scans(iterate_batches(parts, model.align_signals))
    notes = []
    if total_count > len(scans):
        notes.append(f"A random sample of {len(scans)} of the {total_count} scans is explained.")
    if model.calibrator is None:
        notes.append("The model has no reference scans, so the baseline is these scans' mean.")
        return model.prepare_signals(scans), notes

    verdicts = model.predict(scans, each_impact=True)["verdict"].to_numpy()
    is_invalid = verdicts == Verdict.INVALID
    unknown_count = (verdicts == Verdict.UNKNOWN).sum()
    if is_invalid.all():
        raise InputError(f"{scans.source} has no valid scan. 'sdp predict' gives the reasons.")
    if is_invalid.any():
        notes.append(f"Invalid scans are left out: {is_invalid.sum()} of {len(scans)}.")
    if unknown_count:
        notes.append(
            f"Scans with the verdict unknown are included: {unknown_count} of {len(scans)}. They "
            "are out of distribution, so their explanations are unreliable."
        )
    return model.prepare_signals(scans.take(~is_invalid)), notes


def _sample_scans(batches: Iterable[SignalSet]) -> tuple[SignalSet, int]:
    """Return a reservoir sample of the scans in their order, and the number of all scans."""
    rng = np.random.default_rng(0)
    reservoir: list[SignalSet] = []
    keys, total_count = np.empty(0), 0
    for batch in batches:
        total_count += len(batch)
        keys = np.r_[keys, rng.random(len(batch))]
        rows = np.sort(np.argsort(keys)[:MAX_SCAN_COUNT])
        reservoir = [concatenate_scans([*reservoir, batch]).take(rows)]
        keys = keys[rows]
    return reservoir[0], total_count
