"""Attribution of a prediction to bands."""

import numpy as np
import pytest
from simulated import FAST_PARAMETERS, simulate_spectra

from training import train
from training.postprocessing.occlusion import compute_band_effects, select_strongest_bands


@pytest.mark.parametrize("method", ["lda", "svm", "auto"])
def test_strongest_band_contains_the_discriminating_peak(method):
    signals = simulate_spectra(("plain", "banded"), specimens=12, channels=200, band=0)
    signals.values[signals.labels == "banded"] += 0.3 * np.exp(-(((np.arange(200) - 140) / 3) ** 2))
    chain = train(signals, method, **FAST_PARAMETERS | {"epochs": 0}).chain
    bands, effects = compute_band_effects(
        chain, signals.take(slice(-1, None)), signals.values.mean(axis=0)
    )
    first, last = bands[select_strongest_bands(effects, 1)[0]]
    assert first <= 140 <= last
