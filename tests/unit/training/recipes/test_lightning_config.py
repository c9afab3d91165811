"""Configs of ``sdp-lightning`` as recipes."""

from pathlib import Path

import pytest
import yaml
from simulated import simulate_mixtures, simulate_spectra

import training
from sdp import InputError, UnitScaler, View
from sdp.task import Task
from training import load_recipe
from training.comparison.methods import load_methods

CONFIG_DIRECTORY = Path(training.__file__).with_name("configs")


def load_config(text):
    Path("mine.yaml").write_text(text)
    return load_recipe("mine.yaml")


@pytest.mark.parametrize(
    ("name", "differences"),
    [
        ("sdp-paper", {}),
        ("sdp-densenet", {"epochs": 10}),
        ("sdp-finetune", {"select_epoch": True, "patience": None}),
    ],
)
def test_shipped_config_builds_the_chain_of_its_method(name, differences, caplog):
    recipe = load_recipe(CONFIG_DIRECTORY / f"{name}.yaml")
    actual = recipe.build_chain(simulate_spectra())
    expected = load_recipe(name).build_chain(simulate_spectra(), **differences)
    assert recipe.name == f"{name}-config"
    assert list(map(type, actual.steps)) == list(map(type, expected.steps))
    for actual_step, expected_step in zip(actual.steps, expected.steps, strict=True):
        assert actual_step.get_params() == expected_step.get_params()
    assert not caplog.records


def test_config_without_steps_has_the_default_steps_of_regression():
    chain = load_recipe(CONFIG_DIRECTORY / "sdp-paper.yaml").build_chain(simulate_mixtures())
    assert list(map(type, chain.steps)) == [View, UnitScaler, training.DenseNetRegressor]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data: {copies: 3, batch_size: 4}", {"copies": 3, "batch_size": 4, "epochs": 30}),
        ("trainer: {max_epochs: -1, max_steps: 50}", {"epochs": 50, "max_steps": 50}),
        ("trainer: {max_epochs: null, max_steps: -1}", {"epochs": 1000, "max_steps": None}),
        ("trainer: {callbacks: lightning.pytorch.callbacks.EarlyStopping}", {"patience": 3}),
        ("model.lag: 3\nname: run\ntrainer.max_epochs: 2", {"lag": 3, "epochs": 2}),
        ("model: {learning_rate: 1e-3, num_classes: 9}", {"learning_rate": 0.001}),
        ("model: {stages: 1}", {"stages": 1, "epochs": 29, "banded": False, "batch_size": 32}),
    ],
)
def test_config_settings_become_estimator_parameters(text, expected):
    assert expected.items() <= load_config(text).get_classifier_parameters().items()


def test_config_warns_about_settings_that_do_not_apply(caplog):
    trainer = {"accumulate_grad_batches": 2, "callbacks": ["StochasticWeightAveraging"]}
    recipe = load_config(yaml.safe_dump({"trainer": trainer, "data": {"to": "absorbance"}}))
    for name in ("trainer.accumulate_grad_batches", "StochasticWeightAveraging", "data.to"):
        assert name in recipe.description
        assert name in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {lagg: 3}", "no argument 'lagg'"),
        ("model: other.yaml", "'model' must hold"),
        ("trainer: {max_epochs: -1}", "no limit on training"),
        ("trainer: {max_epochs: many}", "must be an integer"),
        ("trainer: {callbacks: [3]}", "needs a class_path"),
        ("data: {steps: sdp.UnitScaler}", "'steps' must be a list"),
    ],
)
def test_invalid_config_raises(text, message):
    with pytest.raises(InputError, match=message):
        load_config(text)


def test_load_methods_numbers_run_configs_of_the_same_name():
    paths = [Path(name, "version_0", "config.yaml") for name in "ab"]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("model: {lag: 3}")
    recipes, _ = load_methods(paths, Task.CLASSIFICATION)
    assert [recipe.name for recipe in recipes] == ["version_0-config", "version_0-config-2"]
    with pytest.raises(InputError, match="repeat a name"):
        load_methods([paths[0], paths[0]], Task.CLASSIFICATION)
