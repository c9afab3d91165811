"""The page's reading of uploads, in which an invalid file does not stop the others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdp.alignment import concatenate_scans
from sdp.exceptions import InputError
from sdp.readers.directory import LABEL_TABLES
from sdp.readers.options import FILE_NAME_ANNOTATION, ReadOptions
from sdp.signals import SignalSet
from sdp.specimens.ids import qualify_specimen_ids
from training.model import Model
from training.serving.uploads import DIRECTORY_LABEL, StoredUploads

_SKIPPED_MESSAGE = "Not used: it holds no scans, or repeats those of another file."
# The reader ends with this advice, which is needless for a file that is left out anyway.
_DIRECTORY_HINT = f"\nFix these files, or move them out of {DIRECTORY_LABEL}."


class Intake(NamedTuple):
    """The result of reading uploads.

    Attributes:
        signals: The scans on the model's axis and in the order of the upload, if any are usable.
        messages: Why each unused file was not used, by name.
    """

    signals: SignalSet | None
    messages: dict[str, str]


def read_usable_files(uploads: StoredUploads, model: Model, options: ReadOptions) -> Intake:
    """Read the files that ``model`` can use.

    Raises:
        InputError: Files that are each usable conflict, such as in their units.
    """
    options = replace(options, annotate_files=True)
    messages = {}
    try:
        signals = _read_aligned(uploads, model, options)
    except InputError:
        scan_names = [name for name in uploads.paths if name.lower() not in LABEL_TABLES]
        for name in scan_names or uploads.paths:
            try:
                _read_aligned(uploads.select_files([name]), model, options)
            except InputError as error:
                messages[name] = str(error).removesuffix(_DIRECTORY_HINT)
        if len(messages) >= len(scan_names):
            return Intake(None, messages)
        usable_names = [name for name in uploads.paths if name not in messages]
        signals = _read_aligned(uploads.select_files(usable_names), model, options)
    file_indices = {name: index for index, name in enumerate(uploads.paths)}
    keys = [file_indices[name] for name in signals.annotations[FILE_NAME_ANNOTATION].tolist()]
    signals = signals.take(np.argsort(keys, kind="stable"))
    return Intake(signals, messages | dict.fromkeys(signals.skipped, _SKIPPED_MESSAGE))


def assign_specimens(
    signals: SignalSet, specimens: dict[str, str], claims: dict[str, str]
) -> SignalSet:
    """Give each scan the specimen and the claim of its file, where those are not empty.

    Args:
        signals: The scans of an ``Intake``. They keep any ids and claims that the files state.
        specimens: The specimen name of each file, by file name.
        claims: The claimed class of each file, by file name.
    """
    file_names = signals.annotations[FILE_NAME_ANNOTATION].tolist()

    def select_texts(texts: dict[str, str], defaults: np.ndarray | str) -> np.ndarray:
        assigned = np.array([texts.get(name, "").strip() for name in file_names])
        return np.where(assigned == "", defaults, assigned)

    # The page shows which files form a specimen, so directories must not group any others.
    signals = replace(signals, directories=None)
    if any(specimens.values()):
        stated_names = qualify_specimen_ids(signals.specimen_names, signals.specimen_scopes)
        signals = replace(signals, specimens=select_texts(specimens, stated_names), scopes=None)
    if any(claims.values()):
        stated_claims = "" if signals.claims is None else signals.claims
        signals = replace(signals, claims=select_texts(claims, stated_claims))
    return signals


def _read_aligned(uploads: StoredUploads, model: Model, options: ReadOptions) -> SignalSet:
    return concatenate_scans([model.align_signals(part) for part in uploads.read_parts(options)])
