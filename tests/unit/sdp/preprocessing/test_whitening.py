import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power

from sdp.preprocessing.whitening import fit_whitener


@pytest.mark.parametrize("column_count", [4, 30])
def test_whitener_is_the_regularized_inverse_square_root(column_count):
    rows = np.random.default_rng(0).normal(size=(12, column_count))
    identity = np.eye(column_count)
    expected = fractional_matrix_power(identity + rows.T @ rows / 0.1, -0.5)
    np.testing.assert_allclose(fit_whitener(rows, 0.1).transform(identity), expected, atol=1e-9)
