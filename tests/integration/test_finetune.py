"""sdp-finetune, as a method and as a Lightning config."""

import numpy as np
import pandas as pd
import pytest
import yaml
from networks import run_lightning
from simulated import simulate_echoes, simulate_mixtures, simulate_spectra, write_signals

from training import DenseNetModule, SpectraDataModule, load_model, load_recipe, save_model, train
from training.cli.lightning import CONFIG_DIRECTORY
from training.densenet.config import NetworkConfig

TINY_BUDGET = {"epochs": 1, "min_epoch_steps": 2, "batch_size": 8, "weights": "random"}
DATASETS = {
    "classes": simulate_spectra,
    "regression": simulate_mixtures,
    "waveforms": simulate_echoes,
}


def assert_valid_predictions(predictions, signals):
    assert len(predictions) == len(signals)
    if signals.classes is None:
        assert np.isfinite(predictions).all()
        assert signals.targets.min() < predictions.median() < signals.targets.max()
    else:
        assert set(predictions) <= set(signals.classes)


@pytest.mark.parametrize("simulate", [simulate_spectra, simulate_mixtures])
def test_config_equals_the_recipe(simulate):
    config = yaml.safe_load((CONFIG_DIRECTORY / "sdp-finetune.yaml").read_text())
    recipe = load_recipe("sdp-finetune")
    estimator = recipe.build_chain(simulate()).steps[-1]
    assert NetworkConfig(**config["model"]).get_network_arguments() == (
        estimator.get_network_arguments()
    )
    assert config["data"].pop("steps") == list(recipe.steps)
    data = SpectraDataModule("scans.csv", **config["data"])
    assert data.batch_size == estimator.batch_size
    assert data.min_epoch_steps == estimator.min_epoch_steps
    assert data.copies == estimator.copies
    assert config["trainer"]["max_epochs"] == estimator.epochs
    assert config["trainer"].get("max_steps") == estimator.max_steps


@pytest.mark.slow
@pytest.mark.parametrize("simulate", DATASETS.values(), ids=DATASETS)
def test_method_trains_saves_and_predicts(simulate):
    model = train(simulate(seed=0), "sdp-finetune", **TINY_BUDGET)
    assert model.chain.steps_[-1].network_["mixing.weight"].any()
    signals = simulate(seed=1)
    expected = model.predict(signals)
    assert_valid_predictions(expected["prediction"], signals)
    save_model(model, "model.sdp")
    pd.testing.assert_frame_equal(load_model("model.sdp").predict(signals), expected)


@pytest.mark.extended
@pytest.mark.parametrize("simulate", DATASETS.values(), ids=DATASETS)
def test_config_fits_and_predicts(simulate):
    options = ["--model.weights", "random", "--data.batch_size", 8, "--data.min_epoch_steps", 2]
    options += [
        "--trainer.max_epochs",
        1,
        "--data.path",
        write_signals(simulate(seed=0), "scans.csv"),
    ]
    run_lightning("fit", "--config", "sdp-finetune", *options)
    signals = simulate(seed=1)
    predictions = load_model("checkpoints/best.ckpt").predict(signals)["prediction"]
    assert_valid_predictions(predictions, signals)
    module = DenseNetModule.load_from_checkpoint("checkpoints/best.ckpt", weights_only=True)
    assert (module.task, module.channel_count) == (signals.task, 3 * module.points)
