"""Parameter sweeps in a comparison, and their report."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import yaml
from networks import TINY_BACKBONE
from simulated import simulate_mixtures, simulate_spectra
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

from sdp import InputError
from sdp.task import Task
from training import ArrayDataModule, Recipe, compare, write_report
from training.comparison.preset import load_preset
from training.comparison.sweep import Sweep
from training.reports.sweeps import plot_sweep

KNN = Recipe("knn", classifier=KNeighborsClassifier())
RIDGE = Recipe("ridge", regressor=Ridge())
KNN_SWEEP = {"knn": {"n_neighbors": [1, 3, 9], "p": [1, 2]}}


def test_sweep_scores_validation_rows_and_refits_the_best_candidate():
    signals, alphas = simulate_mixtures(), [100, 0.001, 1]
    comparison = compare(signals, [RIDGE], folds=3, sweep={"ridge": {"alpha": alphas}})
    X, y = signals.values, signals.y
    splits = ArrayDataModule.from_signals(signals, folds=3).splits
    scores, trials = comparison.sweeps["ridge"].scores, comparison.trials["ridge"]
    for split, actual, trial in zip(splits, scores, trials, strict=True):
        models = [Ridge(alpha).fit(X[split.train], y[split.train]) for alpha in alphas]
        errors = [model.predict(X[split.validation]) - y[split.validation] for model in models]
        expected = np.sqrt(np.mean(np.square(errors), axis=1))
        np.testing.assert_allclose(actual, expected)
        refitted = Ridge(alphas[expected.argmin()]).fit(X[~split.test], y[~split.test])
        np.testing.assert_allclose(trial.model.chain.steps_[-1].coef_, refitted.coef_)
    write_report(comparison, "out")
    assert pd.read_csv("out/sweep.csv").query("selected")["param_alpha"].tolist() == [0.001] * 3


def test_sweep_does_not_depend_on_test_rows():
    signals = simulate_spectra(band=0.02)
    is_test = signals.groups % 3 == 0
    signals = replace(signals, folds=np.where(is_test, 0, -1))
    values = signals.values.copy()
    values[is_test] = values[is_test][::-1]
    first, second = (
        compare(data, [KNN], sweep=KNN_SWEEP).sweeps["knn"]
        for data in (signals, replace(signals, values=values))
    )
    np.testing.assert_array_equal(first.scores, second.scores)
    np.testing.assert_array_equal(first.log_losses, second.log_losses)


def test_best_indices_break_ties_by_log_loss_and_skip_failures():
    scores = np.array([[np.nan, 0.9, 0.9, 0.5], [0.7, 0.7, 0.1, np.nan]])
    log_losses = np.array([[np.nan, 0.3, 0.2, 0.1], [0.4, 0.4, 0.1, np.nan]])
    sweep = Sweep({"a": range(4)}, Task.CLASSIFICATION, [0, 1], scores, log_losses, {})
    assert sweep.best_indices.tolist() == [2, 0]


def test_plot_sweep_labels_each_cell_with_the_score_of_its_candidate():
    grid = {"a": [0, 1], "b": [0, 1, 2], "c": [0, 1]}
    scores = np.array([[100 * a + 10 * b + c for a, b, c in np.ndindex(2, 3, 2)]], dtype=float)
    figure = plot_sweep(Sweep(grid, Task.REGRESSION, [0], scores, scores * np.nan, {}))
    for c, ax in enumerate(figure.axes[:2]):
        assert (ax.get_ylabel(), ax.get_xlabel(), ax.get_title()) == ("a", "b", f"c={c}")
        for text in ax.texts:
            b, a = text.get_position()
            assert float(text.get_text()) == 100 * a + 10 * b + c
    assert [len(ax.patches) for ax in figure.axes[:2]] == [1, 0]


def test_compare_command_reports_the_sweep_of_a_preset(run_sdp, table):
    method = {"name": "knn", "classifier": "sklearn.neighbors.KNeighborsClassifier"}
    preset = {"methods": [method], "folds": 2, "sweep": {"knn": {"n_neighbors": [1, 3, 500]}}}
    Path("preset.yaml").write_text(yaml.safe_dump(preset))
    output = run_sdp("compare", table, "--preset", "preset.yaml", "--by-scan")
    assert "knn: of 3 candidates, the validation rows selected n_neighbors=" in output
    assert "2 of the sweep's 6 fits failed, such as n_neighbors=500" in output
    candidates = pd.read_csv("sdp-report/sweep.csv")
    assert candidates.groupby("fold")["selected"].sum().tolist() == [1, 1]
    assert candidates["error"].notna().tolist() == [False, False, True] * 2
    page = Path("sdp-report/report.html").read_text()
    assert "Validation score of each candidate" in page
    assert "Swept parameters" in page


def test_method_fails_alone_when_every_candidate_fails():
    methods = [KNN, KNeighborsClassifier()]
    comparison = compare(simulate_spectra(), methods, folds=2, sweep={"knn": {"n_neighbors": [-1]}})
    assert list(comparison.trials) == ["KNeighborsClassifier"]
    assert "Every candidate" in comparison.failures["knn"]


def test_sweep_resumes_without_fitting():
    options = {"split": "holdout", "sweep": KNN_SWEEP, "resume": "cache"}
    expected = compare(simulate_spectra(band=0.02), [KNN], **options).sweeps["knn"]
    with patch("training.comparison.sweep.run_jobs", return_value=[]):
        actual = compare(simulate_spectra(band=0.02), [KNN], **options).sweeps["knn"]
    np.testing.assert_array_equal(actual.scores, expected.scores)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"svm": {"C": [1]}}, "not a method that this comparison trains"),
        ({"knn": [1, 2]}, "must map parameters"),
        ({"knn": {"lag": [1]}}, "No step of 'knn' has a parameter 'lag'"),
        ({"knn": {"n_neighbors": 3}}, "list of distinct values"),
        ({"knn": {"n_neighbors": []}}, "list of distinct values"),
        ({"knn": {"n_neighbors": [3, 3]}}, "list of distinct values"),
        ({"knn": {"p": [1, 2]}}, "both set and swept"),
    ],
)
def test_compare_raises_for_an_invalid_sweep(sweep, message):
    with pytest.raises(InputError, match=message):
        compare(simulate_spectra(), [KNN], sweep=sweep, p=1)


def test_sweep_raises_without_validation_rows():
    with pytest.raises(InputError, match="needs validation rows"):
        compare(simulate_spectra(specimens=2), [KNN], folds=2, sweep=KNN_SWEEP)


@pytest.mark.slow
@pytest.mark.extended
def test_pattern_sweep_preset_sets_the_pattern_and_the_filter():
    preset = load_preset("pattern-sweep")
    grid = preset["sweep"]["sdp-finetune"]
    assert list(grid) == ["lag", "gain", "keep"]
    grid.update(lag=grid["lag"][-1:], gain=grid["gain"][-1:])
    budget = {"epochs": 1, "min_epoch_steps": 2, "weights": "random", "backbone": TINY_BACKBONE}
    comparison = compare(
        simulate_spectra(channels=160), **preset | budget | {"methods": ["sdp-finetune"]}
    )
    sweep = comparison.sweeps["sdp-finetune"]
    assert len(set(sweep.log_losses[0])) == 2
    chain = comparison.trials["sdp-finetune"][0].model.chain
    stack, network = chain.steps_
    actual = {"lag": network.lag, "gain": network.gain, "keep": stack.keep}
    assert actual == sweep.get_best_parameters(0)
    assert not chain.validation_mask_.any()
