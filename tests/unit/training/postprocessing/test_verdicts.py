"""The verdicts for scans and for specimens."""

from dataclasses import replace

import numpy as np
import pytest
from simulated import (
    FAST_PARAMETERS,
    WOODS,
    simulate_known_woods,
    simulate_mixtures,
    simulate_spectra,
)

from training import train


@pytest.fixture(scope="module")
def model():
    return train(simulate_known_woods(seed=0, specimens=10), "lda")


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", ["auto", "forest", "tree-svm", pytest.param("sdp-paper", marks=pytest.mark.extended)]
)
def test_novel_class_is_unknown_and_noise_is_invalid_for_any_method(method):
    model, new = (
        train(simulate_known_woods(0, specimens=10), method, **FAST_PARAMETERS),
        simulate_spectra(WOODS, seed=1),
    )
    verdicts, is_novel = model.predict(new)["verdict"], new.labels == "yew"
    assert (verdicts[is_novel] == "unknown").all()
    assert (verdicts[~is_novel] != "unknown").mean() > 0.85
    noise = replace(new, values=np.random.default_rng(0).random(new.values.shape))
    assert (model.predict(noise)["verdict"] == "invalid").all()


def test_noise_is_invalid_in_regression():
    new = simulate_mixtures(500, seed=1)
    noise = replace(new, values=np.random.default_rng(0).random(new.values.shape))
    assert (train(simulate_mixtures(150), "pls").predict(noise)["verdict"] == "invalid").all()


def test_target_far_beyond_the_training_range_is_unknown():
    signals = simulate_mixtures()
    low, high = signals.values[[signals.targets.argmin(), signals.targets.argmax()]]
    beyond = replace(signals.take([0]), values=[high + 0.5 * (high - low)])
    assert train(signals, "pls").predict(beyond)["verdict"].tolist() == ["unknown"]


def test_by_specimen_gives_one_row_for_each_specimen(model):
    new = simulate_known_woods()
    specimens, scans = model.predict(new, by_specimen=True), model.predict(new)
    assert specimens["sample"].tolist() == list(dict.fromkeys(new.specimens))
    assert (specimens["prediction"] == new.labels[::3]).all()
    assert (specimens["scans"] == 3).all()
    assert scans["specimen_confidence"][::3].tolist() == specimens["confidence"].tolist()


def test_specimen_with_conflicting_scans_is_not_identified(model):
    mixed = replace(simulate_known_woods().take([0, 1, 2, 18]), specimens=["one"] * 4)
    prediction = model.predict(mixed, by_specimen=True, claimed="ash").iloc[0]
    assert prediction["verdict"] != "identified"
    assert (prediction["candidates"], prediction["claim"] != "agrees") == ("ash | elm", True)


def test_ambiguous_classes_of_one_genus_report_the_genus():
    signals = simulate_spectra(specimens=24)
    labels = np.where(
        (signals.labels == "oak") & (signals.groups % 2 == 0), "cork oak", signals.labels
    )
    model = train(replace(signals, labels=labels, genera=np.char.upper(signals.labels)), "lda")
    oaks = model.predict(simulate_spectra(seed=1)).iloc[36:].query("verdict == 'ambiguous'")
    assert len(oaks) > 9
    assert set(oaks["genus"]) == {"OAK"}
