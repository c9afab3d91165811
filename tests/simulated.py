"""Simulated scans. They test the code, and do not indicate the accuracy on real material."""

import numpy as np

from sdp import SignalSet
from training.recipes.catalog import list_methods
from training.recipes.recipe import load_recipe
from training.reports.tables import convert_to_table

TINY_NETWORK_PARAMETERS = {"image_size": 32, "weights": "random", "epochs": 2, "batch_size": 8}
# Small budgets for every step that has one.
FAST_PARAMETERS = TINY_NETWORK_PARAMETERS | {
    "stages": 1,
    "min_epoch_steps": 2,
    "views": ("snv+d1", "raw"),
    "trees": 30,
    "generations": 2,
    "cycles": 1,
    "runs": 1,
    "rounds": 6,
    "fits": 5,
    "max_epochs": 40,
}
WOODS = ("ash", "elm", "oak", "yew")
CLASSIFIERS = [name for name in list_methods() if load_recipe(name).classifier]
REGRESSORS = [name for name in list_methods() if load_recipe(name).regressor]


def get_fast_parameters(method):
    """Return ``FAST_PARAMETERS``, with a tiny backbone for the methods that train all layers."""
    is_fine_tuned = method in ("sdp-paper", "sdp-finetune")
    return FAST_PARAMETERS | ({"backbone": "test_resnet"} if is_fine_tuned else {})


def simulate_spectra(
    labels=("ash", "elm", "oak"), specimens=6, scans=3, channels=60, seed=0, band=0.3
):
    """Return labelled spectra, with one band of height ``band`` a class and noise by specimen."""
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, channels)
    rows = []
    for class_index, label in enumerate(labels):
        peak = band * np.exp(-(((x - (class_index + 1) / (len(labels) + 1)) / 0.04) ** 2))
        for specimen in range(specimens):
            shape = 1 + np.sin(3 * x) + peak + rng.normal(0, 0.02, channels)
            for scan in range(scans):
                group = f"{label}-{specimen}"
                values = shape + rng.normal(0, 0.003, channels)
                rows.append((values, f"{group}-{scan}", label, group))
    values, samples, names, groups = zip(*rows, strict=True)
    axis = 1000 + 4 * np.arange(channels)
    return SignalSet(np.array(values), axis, samples, labels=names, specimens=groups)


def simulate_known_woods(seed=1, **parameters):
    """Return ``spectra`` of ``WOODS`` without the last class, which tests keep as a novel one."""
    signals = simulate_spectra(WOODS, seed=seed, **parameters)
    return signals.take(signals.labels != WOODS[-1])


def simulate_mixtures(specimens=30, scans=2, channels=60, seed=0):
    """Return spectra whose target is proportional to the height of one band."""
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, channels)
    targets = np.repeat(rng.uniform(10, 20, specimens), scans)
    values = 1 + np.sin(3 * x) + 0.03 * targets[:, None] * np.exp(-(((x - 0.3) / 0.06) ** 2))
    values += rng.normal(0, 0.002, values.shape)
    groups = np.repeat(np.arange(specimens), scans)
    axis = 1000 + 4 * np.arange(channels)
    return SignalSet(values, axis, np.arange(len(values)), targets=targets, specimens=groups)


def simulate_echoes(seed):
    """Return waveforms whose classes differ in frequency, each with a random delay."""
    rng, labels = np.random.default_rng(seed), np.resize(["low", "high"], 24)
    time = np.arange(400) - rng.uniform(80, 320, (24, 1))
    frequency = np.where(labels == "low", 0.5, 0.7)[:, None]
    values = np.sin(frequency * time) * np.exp(-((time / 20) ** 2))
    values += rng.normal(0, 0.02, time.shape)
    return SignalSet(values, np.arange(400), np.arange(24), labels)


def write_signals(signals, path):
    """Write ``signals`` as a CSV table, and return ``path``."""
    convert_to_table(signals).to_csv(path, index=False)
    return path


def simulate_failed_scan(scan, failure, seed=0):
    """Return the scan as a failed measurement of this kind would record it."""
    rng, middle = np.random.default_rng(seed), len(scan) // 2
    if failure == "blank":
        return rng.normal(0, 1e-3, len(scan))
    if failure == "saturated":
        return scan.clip(max=np.quantile(scan, 0.8))
    if failure == "dropout":
        return np.where(np.abs(np.arange(len(scan)) - middle) <= 3, 0, scan)
    return rng.normal(scan.mean(), scan.std(), len(scan))
