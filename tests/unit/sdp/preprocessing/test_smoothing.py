import numpy as np
import pandas as pd
from simulated import simulate_spectra

from sdp import ExponentialSmoothing


def test_exponential_smoothing_matches_pandas():
    X = simulate_spectra().values
    expected = pd.DataFrame(X.T).ewm(span=15, adjust=False).mean().T
    np.testing.assert_allclose(ExponentialSmoothing(15).fit_transform(X), expected)
