"""Simulated measurements with a known ground truth, for demonstrations and tests.

They are no evidence of accuracy on real material.
"""

from dataclasses import dataclass

import numpy as np

from sdp.signals import SignalSet

# Centre and width in cm-1, and height: hydroxyl, C-H, carbonyl, lignin and cellulose bands.
_FTIR_BANDS = np.array(
    [
        (3340, 170, 0.50),
        (2900, 55, 0.17),
        (1735, 22, 0.18),
        (1600, 25, 0.20),
        (1508, 12, 0.16),
        (1425, 18, 0.17),
        (1370, 16, 0.16),
        (1240, 28, 0.28),
        (1030, 55, 0.85),
        (897, 11, 0.10),
    ]
)
# Centre and width in nm, and height. The last two are cellulose and lignin bands.
_NIR_BANDS = np.array(
    [(1200, 45, 0.15), (1450, 60, 0.5), (1930, 55, 0.6), (2100, 60, 0.4), (1680, 30, 0.12)]
)
_PULSE_SAMPLE_RATE = 1e7
_PULSE_SAMPLE_COUNT = 2048
# Resonance frequency in Hz and decay time in seconds, by condition of the wheat kernel.
KERNELS = {
    "sound": (9000, 6e-4),
    "insect-damaged": (6500, 9e-4),
    "mouldy": (7800, 3e-4),
    "sprouted": (4500, 4e-4),
}


@dataclass(frozen=True, eq=False)
class Pulses:
    """Through-transmission pulses and their ground truth.

    Attributes:
        signals: The received pulses, with ``thickness`` and ``sample_rate`` metadata.
        reference: The pulse with the probes in contact.
        velocity: Each specimen's true velocity in m/s.
        attenuation: Each specimen's true attenuation in dB/mm.
    """

    signals: SignalSet
    reference: np.ndarray
    velocity: np.ndarray
    attenuation: np.ndarray


def wood_ftir(species: int = 5, blocks: int = 10, spots: int = 5, seed: int = 0) -> SignalSet:
    """Simulate FT-IR absorbance. Band heights vary by species, less by block, and least by spot.

    Args:
        species: Number of classes.
        blocks: Specimens of each class.
        spots: Scans of each specimen.
        seed: Seed of the random generator.

    Returns:
        Labelled scans from 600 to 4000 cm-1.
    """
    rng = np.random.default_rng(seed)
    axis = np.arange(600.0, 4001, 4)
    block_ids = np.repeat(np.arange(species * blocks), spots)
    species_ids = block_ids // blocks
    scan_ids = np.arange(len(block_ids))
    heights = _FTIR_BANDS[:, 2]
    for ids, sigma in ((species_ids, 0.12), (block_ids, 0.05), (scan_ids, 0.02)):
        heights = heights * rng.lognormal(0, sigma, (ids.max() + 1, len(_FTIR_BANDS)))[ids]
    return SignalSet(
        values=_add_measurement_error(heights @ _compute_band_profiles(axis, _FTIR_BANDS), rng),
        axis=axis,
        samples=_format_ids("spot", scan_ids),
        labels=_format_ids("species", species_ids),
        specimens=_format_ids("block", block_ids),
        metadata={"simulated": np.ones(len(scan_ids))},
        x_unit="cm-1",
        y_unit="absorbance",
        source="simulated wood FT-IR",
    )


def wood_modulus(specimens: int = 120, seed: int = 0) -> SignalSet:
    """Simulate NIR absorbance, and a modulus that rises with cellulose and falls with lignin.

    Args:
        specimens: Number of specimens, each with one scan.
        seed: Seed of the random generator.

    Returns:
        Scans from 1000 to 2500 nm, whose targets are in GPa.
    """
    rng = np.random.default_rng(seed)
    axis = np.arange(1000.0, 2501, 4)
    contents = rng.normal(size=(specimens, len(_NIR_BANDS)))
    modulus = 11 + 2.5 * np.tanh(contents[:, -2]) - 0.6 * contents[:, -1]
    heights = _NIR_BANDS[:, 2] * (1 + 0.1 * contents)
    values = 0.2 + heights @ _compute_band_profiles(axis, _NIR_BANDS)
    return SignalSet(
        values=_add_measurement_error(values, rng),
        axis=axis,
        samples=_format_ids("scan", np.arange(specimens)),
        targets=modulus + rng.normal(0, 0.3, specimens),
        specimens=_format_ids("beam", np.arange(specimens)),
        metadata={"simulated": np.ones(specimens)},
        x_unit="nm",
        y_unit="absorbance",
        source="simulated wood NIR",
    )


def pulses(materials: int = 4, specimens: int = 20, noise: float = 1e-3, seed: int = 0) -> Pulses:
    """Simulate a 100 kHz burst, sampled at 10 MHz, after boards that are 20 to 50 mm thick.

    Args:
        materials: Number of classes, which differ in velocity and attenuation.
        specimens: Boards of each material, each with one pulse.
        noise: Standard deviation of the noise. The burst's envelope has a height of 1.
        seed: Seed of the random generator.

    Returns:
        The pulses, the reference pulse and the ground truth.
    """
    rng = np.random.default_rng(seed)
    count = materials * specimens
    material_ids = np.repeat(np.arange(materials), specimens)
    times = np.arange(_PULSE_SAMPLE_COUNT) / _PULSE_SAMPLE_RATE
    velocity = np.linspace(1200, 2200, materials)[material_ids] * rng.lognormal(0, 0.04, count)
    attenuation = rng.permutation(np.linspace(0.2, 0.45, materials))[material_ids]
    attenuation = attenuation * rng.lognormal(0, 0.06, count)
    thickness = rng.uniform(20, 50, count).round(1)
    values = _compute_burst(times - (thickness / 1000 / velocity)[:, None])
    values *= 10 ** (-attenuation * thickness / 20)[:, None]
    signals = SignalSet(
        values=values + rng.normal(0, noise, values.shape),
        axis=np.arange(len(times)),
        samples=_format_ids("pulse", np.arange(count)),
        labels=_format_ids("material", material_ids),
        specimens=_format_ids("board", np.arange(count)),
        metadata={
            "thickness": thickness,
            "sample_rate": np.full(count, _PULSE_SAMPLE_RATE),
            "simulated": np.ones(count),
        },
        source="simulated pulses",
    )
    return Pulses(signals, _compute_burst(times), velocity, attenuation)


def simulate_impact_recording(
    kind: str, times: np.ndarray, rate: int = 48000, seed: int = 0
) -> np.ndarray:
    """Simulate a recording of a kernel that strikes a steel plate, with background noise.

    Args:
        kind: A key of ``KERNELS``.
        times: The time of each impact in seconds.
        rate: Sample rate in Hz.
        seed: Seed of the random generator.

    Returns:
        The samples, until 50 ms after the last impact.
    """
    rng = np.random.default_rng(seed)
    frequency, decay_time = KERNELS[kind] * rng.lognormal(0, 0.05, 2)
    recording = rng.normal(0, 1e-3, round((np.max(times) + 0.05) * rate))
    t = np.arange(round(0.02 * rate)) / rate
    modes = np.sin(2 * np.pi * frequency * t) + 0.3 * np.sin(3.4 * np.pi * frequency * t)
    response = np.exp(-t / decay_time) * modes
    for start in np.round(np.multiply(times, rate)).astype(int):
        recording[start : start + len(t)] += rng.uniform(0.3, 0.7) * response
    return recording


def _compute_burst(times: np.ndarray) -> np.ndarray:
    return np.exp(-(((times - 45e-6) / 14e-6) ** 2)) * np.sin(2 * np.pi * 1e5 * times)


def _compute_band_profiles(axis: np.ndarray, bands: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * ((axis - bands[:, :1]) / bands[:, 1:2]) ** 2)


def _add_measurement_error(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the scans with a random gain and offset for each, and white noise."""
    gains, offsets = rng.normal([[1], [0]], [[0.05], [0.01]], (2, len(values)))[..., None]
    return gains * values + offsets + rng.normal(0, 5e-4, values.shape)


def _format_ids(kind: str, ids: np.ndarray) -> np.ndarray:
    return np.array([f"simulated-{kind}-{index + 1}" for index in ids])
