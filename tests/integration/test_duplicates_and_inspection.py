from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from simulated import simulate_spectra, write_signals

from training.data.splits import make_splits


@pytest.mark.parametrize("has_folds", [False, True])
def test_make_splits_assigns_duplicate_scans_to_the_same_subset(has_folds):
    signals = simulate_spectra(specimens=8, scans=1)
    signals = signals.take(np.r_[0:24, 0:24])
    values = np.vstack([signals.values[:36], signals.values[36:].round(4)])
    folds = np.arange(48) % 5 if has_folds else None
    signals = replace(signals, values=values, samples=np.arange(48), specimens=None, folds=folds)
    assert len(set(signals.groups)) == 24
    for split in make_splits(signals):
        for part in (split.train, split.validation, split.test):
            np.testing.assert_array_equal(part[:24], part[24:])


def test_inspect_reports_failed_scans_duplicates_and_outliers(run_sdp, table):
    assert "Nothing looks wrong" in run_sdp("inspect", table)
    signals = simulate_spectra()
    signals.values[0], signals.values[1] = 1, signals.values[20]
    signals.values[2] = signals.values[2].clip(max=1.95)
    signals.values[40, 30] += 3
    output = run_sdp("inspect", write_signals(signals, "bad.csv"))
    for finding in (
        "ash: 18 scans, 6 specimens",
        "leaves out (2): ash-0-0 (blank), ash-0-2 (saturated)",
        "different labels or targets (1): ash-0-1 = elm-0-2",
    ):
        assert finding in output
    assert "oak-1-1" in output.split("Outliers")[1].splitlines()[0]
    assert Path("sdp-inspect.png").exists()
