"""Recordings as signal sets: one row an impact, or the whole recording."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError, raise_if_problems
from sdp.readers.builder import build_signal_set
from sdp.readers.formats.wav import read_wav
from sdp.readers.onsets import PRE_PEAK_LENGTH, WINDOW_LENGTH, find_impacts
from sdp.readers.options import ReadOptions, validate_size
from sdp.signals import SignalSet
from sdp.utils.progress import track_progress


def read_recordings(
    directory: Path, names: list[str], options: ReadOptions
) -> dict[str, SignalSet]:
    """Return the impacts of each file in ``names``, with the file name as sample and specimen."""
    signal_sets = {}
    problems = []
    impact_count = 0
    paths_by_rate = defaultdict(list)
    for name in track_progress("Reading", names):
        path = options.get_file_path(directory, name)
        try:
            samples, sample_rate = read_wav(path)
        except InputError as error:
            problems.append(str(error))
            continue
        peak_indices, impacts = find_impacts(samples, sample_rate)
        if not len(impacts):
            problems.append(f"{path} is silent or steady: no impact exceeds its background level.")
            continue
        paths_by_rate[sample_rate].append(path)
        impact_count += len(impacts)
        validate_size(directory, impact_count, WINDOW_LENGTH)
        signal_sets[name] = build_signal_set(
            path,
            impacts,
            np.arange(-PRE_PEAK_LENGTH, WINDOW_LENGTH - PRE_PEAK_LENGTH) / sample_rate,
            ReadOptions(),
            "s",
            samples=[name] * len(impacts),
            specimens=[name] * len(impacts),
            metadata={"impact_time": peak_indices / sample_rate},
        )
    raise_if_problems(problems, "Remove these files, or record them again.")
    if len(paths_by_rate) > 1:
        # After resampling, the recorder's bandwidth would leak the class.
        raise_if_problems(
            [
                f"{len(paths)} at {rate} Hz, such as {paths[0]}."
                for rate, paths in paths_by_rate.items()
            ],
            f"{directory} mixes sample rates. Record or convert all files at one rate.",
        )
    return signal_sets


def read_whole_recording(path: Path) -> SignalSet:
    """Return the recording as one scan."""
    samples, sample_rate = read_wav(path)
    axis = np.arange(len(samples)) / sample_rate
    return build_signal_set(
        path, samples, axis, ReadOptions(), "s", "amplitude", samples=[path.name]
    )
