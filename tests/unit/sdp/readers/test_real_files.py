"""Checks against directories of instrument files, each listed in an ``expected.csv``.

``SDP_DATA`` is the data directory, whose ``formats`` has each file's first and last values.
``SDP_READER_CASES`` is a directory whose table has options, and expects a result or an error.
The tests are skipped unless these variables are set.
"""

import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdp import InputError
from sdp.readers.options import ReadOptions
from sdp.readers.read import read_as_stored


def parametrize_rows(variable, subdirectory="."):
    """Parametrize over the ``expected.csv`` below the directory in the environment ``variable``."""
    if not os.environ.get(variable):
        return pytest.mark.skip(reason=f"{variable} is not set")
    directory = Path(os.environ[variable], subdirectory).resolve()
    rows = list(pd.read_csv(directory / "expected.csv").itertuples())
    cases = [pytest.param(directory / row.path, row, id=row.path) for row in rows]
    return pytest.mark.parametrize(("path", "expected"), cases)


@parametrize_rows("SDP_DATA", "formats")
def test_file_matches_its_independently_read_values(path, expected):
    if expected.path.endswith("m_ordz.spc"):
        with pytest.raises(InputError, match="old SPC format"):
            read_as_stored(path, ReadOptions())
        return
    signals = read_as_stored(path, ReadOptions())
    direction = 1 if expected.x_first < expected.x_last else -1
    x, y = signals.axis[::direction], signals.values[0, ::direction]
    actual = [len(signals), len(x), x[0], x[-1], y[0], y[-1], y.mean()]
    np.testing.assert_allclose(actual, [*expected[2:6], *expected[8:11]], rtol=1e-6, atol=1e-12)
    assert (signals.x_unit or "unstated", signals.y_unit or "unstated") == expected[6:8]


@parametrize_rows("SDP_READER_CASES")
def test_convert_gives_the_expected_table_or_an_error(path, expected, run_sdp, run_sdp_error):
    options = shlex.split(expected.options) if pd.notna(expected.options) else []
    arguments = "convert", path, "--out", "table.csv", *options
    if expected.expectation == "refuse":
        assert path.name in run_sdp_error(*arguments)
        return
    run_sdp(*arguments)
    signals = read_as_stored(Path("table.csv"), ReadOptions())
    np.testing.assert_allclose(
        [*signals.values.shape, *signals.axis[[0, -1]], signals.values[0].mean()],
        [expected.n_spectra, expected.n_points, expected.x_min, expected.x_max, expected.y_mean],
        rtol=1e-4,
    )
    assert pd.isna(expected.x_unit) or signals.x_unit == expected.x_unit
    assert pd.isna(expected.y_unit) or signals.y_unit == expected.y_unit
