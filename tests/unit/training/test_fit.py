"""The function train."""

import pytest
from simulated import simulate_spectra

from training import train


@pytest.mark.parametrize("method", ["lda", "svm", "pso-svm", "tree-svm"])
def test_train_keeps_a_class_with_one_specimen(method):
    model = train(simulate_spectra("ab", 7, band=1).take(slice(24)), method)
    new = simulate_spectra("ab", band=1, seed=1)
    predictions = model.predict(new)
    assert predictions["prediction"].tolist() == new.labels.tolist()
    assert predictions["confidence"].isna().all()
    assert "too few specimens" in model.notes[0]


def test_provenance_fingerprint_is_determined_by_the_data():
    fingerprints = [
        train(simulate_spectra(seed=seed), "lda").provenance.fingerprint for seed in (0, 0, 1)
    ]
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
