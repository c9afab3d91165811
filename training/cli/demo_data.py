"""The data files of ``sdp demo``."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from chemotools.datasets import load_coffee
from scipy.io import wavfile

from sdp import SignalSet, simulate
from sdp.model_selection import make_holdout_mask
from training.reports.tables import convert_to_table, write_table

_TEST_FRACTION = 0.1
_SAMPLE_RATE = 48000
_TRAINING_RECORDINGS_PER_CLASS = 15


class DemoData(NamedTuple):
    """The files of one demo.

    Attributes:
        training_path: The training scans, with labels or targets.
        test_path: The held-out scans, whose labels or targets only ``sdp evaluate`` reads.
        reference_path: The reference pulse, for ultrasonic data.
    """

    training_path: Path
    test_path: Path
    reference_path: Path | None = None


def write_demo_data(system: str, directory: Path, seed: int) -> DemoData:
    """Write the data of ``system`` to ``directory``."""
    directory.mkdir(parents=True, exist_ok=True)
    match system:
        case "coffee":
            return _write_tables(_load_coffee_signals(), directory, "", system, seed)
        case "impact":
            return _write_impact_data(directory, seed)
        case "ultrasonic":
            pulses = simulate.pulses(seed=seed)
            reference_path = directory / "simulated-reference.txt"
            np.savetxt(reference_path, pulses.reference)
            data = _write_tables(pulses.signals, directory, "simulated-", system, seed)
            return data._replace(reference_path=reference_path)
        case "modulus":
            signals = simulate.wood_modulus(seed=seed)
        case _:
            signals = simulate.wood_ftir(spots=3, seed=seed)
    return _write_tables(signals, directory, "simulated-", system, seed)


def _load_coffee_signals() -> SignalSet:
    spectra, labels = load_coffee()
    names = np.array([f"coffee-{row + 1:02}" for row in range(len(labels))])
    return SignalSet(spectra.to_numpy(), spectra.columns, names, labels["labels"])


def _write_tables(
    signals: SignalSet, directory: Path, prefix: str, system: str, seed: int
) -> DemoData:
    training_path = directory / f"{prefix}{system}.csv"
    test_path = directory / f"{prefix}new-scans.csv"
    is_test = make_holdout_mask(signals.y, signals.groups, signals.task, _TEST_FRACTION, seed)
    write_table(convert_to_table(signals.take(~is_test)), training_path)
    write_table(convert_to_table(signals.take(is_test)), test_path)
    return DemoData(training_path, test_path)


def _write_impact_data(directory: Path, seed: int) -> DemoData:
    training_path = directory / "simulated-kernels"
    test_path = directory / "simulated-new-kernels"
    rng = np.random.default_rng(seed)
    _write_recordings(training_path, _TRAINING_RECORDINGS_PER_CLASS, rng)
    _write_recordings(test_path, 1, rng)
    return DemoData(training_path, test_path)


def _write_recordings(directory: Path, count_per_class: int, rng: np.random.Generator) -> None:
    """Write WAV files and their label table."""
    directory.mkdir(exist_ok=True)
    labels = np.repeat(sorted(simulate.KERNELS), count_per_class)
    file_names = [f"{index + 1:02}.wav" for index in range(len(labels))]
    for file_name, label in zip(file_names, labels, strict=True):
        times = rng.uniform(0.03, 0.1, 3).cumsum()
        sound = simulate.simulate_impact_recording(
            label, times, _SAMPLE_RATE, int(rng.integers(2**31))
        )
        wavfile.write(directory / file_name, _SAMPLE_RATE, np.round(32767 * sound).astype(np.int16))
    table = pd.DataFrame({"file": file_names, "label": labels, "simulated": 1})
    write_table(table, directory / "labels.csv")
