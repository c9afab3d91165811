"""The default method auto, and the frozen network sdp-densenet."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from simulated import simulate_echoes, simulate_mixtures, simulate_spectra, write_signals

from training import Recipe, load_model, load_recipe, save_model, train
from training.cli.lightning import CONFIG_DIRECTORY

SMALL = {"image_size": 32, "stages": 1, "weights": "random", "trees": 30, "accelerator": "cpu"}


def compute_accuracy(model, signals):
    return np.mean(model.predict(signals)["prediction"] == signals.labels)


@pytest.mark.slow
@pytest.mark.network
def test_pretrained_network_learns_classes():
    assert (
        compute_accuracy(
            train(simulate_spectra(), "sdp-densenet", epochs=0), simulate_spectra(seed=1)
        )
        == 1
    )


def test_network_learns_targets():
    new = simulate_mixtures(seed=1)
    errors = (
        train(simulate_mixtures(), "sdp-densenet", **SMALL).predict(new)["prediction"] - new.targets
    )
    assert errors.std() < 0.15 * new.targets.std()


@pytest.mark.slow
def test_auto_is_accurate_with_two_specimens_a_class():
    assert (
        compute_accuracy(train(simulate_spectra(specimens=2), **SMALL), simulate_spectra(seed=1))
        > 0.95
    )


@pytest.mark.slow
def test_auto_writes_the_same_bytes_for_the_same_data():
    for name in ("first.sdp", "second.sdp"):
        save_model(train(simulate_spectra(), **SMALL), name)
    assert Path("first.sdp").read_bytes() == Path("second.sdp").read_bytes()


@pytest.mark.slow
def test_train_defaults_to_auto_and_prints_the_blend(run_sdp):
    output = run_sdp(
        "train",
        write_signals(simulate_spectra(specimens=2), "few.csv"),
        "--out",
        "m.sdp",
        "--epochs",
        0,
    )
    assert load_model("m.sdp", steps=False).method == "auto"
    assert "Trained auto" in output
    assert "lda" in output.split("Blend: ")[1]


@pytest.mark.slow
def test_auto_detects_waveforms_and_needs_no_alignment():
    model = train(simulate_echoes(0), **SMALL)
    assert compute_accuracy(model, simulate_echoes(1)) == 1
    assert "taken as waveforms" in " ".join(model.notes)


def test_train_detects_spectra_on_an_index_axis():
    model = train(replace(simulate_spectra(), axis=np.arange(60)), "lda")
    assert "taken as spectra" in " ".join(model.notes)


@pytest.mark.slow
def test_blend_omits_the_network_if_the_weights_cannot_be_downloaded(monkeypatch):
    def raise_connection_error(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr("training.densenet.backbone._fetch_weights", raise_connection_error)
    model = train(simulate_spectra(), Recipe("both", blend=["sdp-densenet", "lda"]))
    assert any("sdp-densenet was left out" in note for note in model.notes)
    assert compute_accuracy(model, simulate_spectra(seed=1)) == 1


def test_lightning_config_matches_the_recipe():
    config = yaml.safe_load((CONFIG_DIRECTORY / "sdp-densenet.yaml").read_text())["model"]
    assert config.items() <= load_recipe("sdp-densenet").get_classifier_parameters().items()
