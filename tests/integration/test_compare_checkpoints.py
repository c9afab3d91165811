"""Checkpoints and configs of ``sdp-lightning`` as the methods of a comparison."""

import lzma
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from networks import TINY_RUN, run_lightning
from simulated import simulate_mixtures, simulate_spectra, write_signals
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR

import sdp
from sdp import InputError
from training import ArrayDataModule, compare, load_model, train, write_report
from training.comparison.checkpoints import name_checkpoints

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
BASELINE = KNeighborsClassifier(1)


def fit_run(directory, signals, *options):
    with chdir(directory):
        write_signals(signals, "scans.csv")
        run_lightning(
            "fit", "--data.path", "scans.csv", *TINY_RUN, "--trainer.max_epochs", 1, *options
        )
    return directory


def append_scans(signals, indices, noise=0.01, **last_values):
    """Return ``signals`` with perturbed copies of the scans at ``indices``, and changed fields."""
    result = signals.take(np.r_[np.arange(len(signals)), indices])
    columns = {"values": result.values.copy()}
    shape = len(indices), len(signals.axis)
    columns["values"][len(signals) :] += np.random.default_rng(0).normal(0, noise, shape)
    for name, values in last_values.items():
        columns[name] = np.r_[getattr(signals, name), values]
    return replace(result, **columns, annotations={})


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    return fit_run(tmp_path_factory.mktemp("classification"), simulate_spectra(), "--data.fold", 2)


@pytest.fixture(scope="module")
def regression_directory(tmp_path_factory):
    return fit_run(tmp_path_factory.mktemp("regression"), simulate_mixtures())


@pytest.fixture
def checkpoint(run_directory):
    return run_directory / "checkpoints" / "best.ckpt"


@pytest.fixture
def signals(run_directory):
    return sdp.read(run_directory / "scans.csv")


@pytest.fixture
def run_split(signals):
    return ArrayDataModule.from_signals(signals).get_split(2)


@pytest.mark.slow
def test_compare_command_reports_a_checkpoint_beside_a_baseline(run_sdp, run_directory, checkpoint):
    output = run_sdp("compare", run_directory / "scans.csv", "--methods", f"{checkpoint},lda")
    results = pd.read_csv("sdp-report/results.csv", index_col="method")
    assert results["fit_seconds"].isna().to_dict() == {"best.ckpt": True, "lda": False}
    page = Path("sdp-report/report.html").read_text()
    assert "<h2>best.ckpt</h2>" in page
    for text in ("the split of best.ckpt", "are also in the training set of lda"):
        assert text in output
        assert text in page


@pytest.mark.parametrize("always_validate", [False, True])
def test_compare_uses_the_split_of_the_checkpoint(signals, checkpoint, run_split, always_validate):
    comparison = compare(signals, [BASELINE, checkpoint], always_validate=always_validate)
    assert list(comparison.trials) == ["KNeighborsClassifier", "best.ckpt"]
    for (trial,) in comparison.trials.values():
        np.testing.assert_array_equal(trial.split.test, run_split.test)
    expected = run_split.train if always_validate else ~run_split.test
    baseline = comparison.trials["KNeighborsClassifier"][0].model.chain.steps_[-1]
    np.testing.assert_array_equal(baseline._fit_X, signals.values[expected])
    assert ("withheld" in comparison.notes[0]) == always_validate
    np.testing.assert_allclose(
        comparison.get_test_scores("best.ckpt")[run_split.test],
        load_model(checkpoint).score_scans(signals[run_split.test]).scores,
        atol=1e-5,
    )


def test_compare_matches_the_rows_of_a_checkpoint_in_any_order(signals, checkpoint, run_split):
    predictions = compare(signals[::-1], [checkpoint]).get_predictions("best.ckpt")
    assert set(predictions["sample"]) == set(signals.samples[run_split.test])


@pytest.mark.parametrize("part", ["train", "validation"])
def test_compare_omits_new_scans_of_a_seen_specimen(signals, checkpoint, run_split, part):
    index = getattr(run_split, part).argmax()
    comparison = compare(append_scans(signals, [index], samples=["repeat"]), [checkpoint])
    np.testing.assert_array_equal(comparison.signals.samples, signals.samples)
    assert comparison.notes[1].endswith("(1): repeat.")


@pytest.mark.parametrize("is_rounded", [False, True])
def test_compare_omits_a_specimen_with_a_duplicate_of_a_seen_scan(
    signals, checkpoint, run_split, is_rounded
):
    indices = [run_split.train.argmax()] * 2
    extended = append_scans(signals, indices, samples=["copy", "repeat"], specimens=["new"] * 2)
    original = signals.values[indices[0]]
    extended.values[-2] = original.round(4) if is_rounded else original
    predictions = compare(extended, [checkpoint]).get_predictions("best.ckpt")
    assert predictions["sample"].tolist() == signals.samples[run_split.test].tolist()


def test_compare_tests_new_specimens_unless_their_fold_is_negative(signals, checkpoint, run_split):
    signals = replace(signals, folds=np.where(run_split.test, 7, -1))
    names = ["tested", "untested"]
    extended = append_scans(signals, [0, 20], samples=names, specimens=names, folds=[7, -1])
    comparison = compare(extended, [checkpoint])
    predictions = comparison.get_predictions("best.ckpt")
    assert predictions["sample"].tolist() == [*signals.samples[run_split.test], "tested"]
    assert set(predictions["fold"]) == {7}
    assert "untested" not in comparison.signals.samples
    assert "fold -1" in comparison.notes[1]


def test_compare_accepts_the_split_options_of_the_checkpoint(signals, checkpoint):
    assert compare(signals, [checkpoint], folds=5).trials["best.ckpt"][0].split.name == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--split", "holdout"], "Omit --split and --folds"),
        (["--folds", 2], "Omit --split and --folds"),
        (["--by-scan"], "--by-scan needs a second split"),
    ],
)
def test_compare_command_rejects_another_split(
    run_sdp_error, run_directory, checkpoint, options, message
):
    data = run_directory / "scans.csv"
    assert message in run_sdp_error("compare", data, "--methods", checkpoint, *options)


def test_compare_raises_for_data_that_do_not_suit_the_checkpoint(signals, checkpoint, run_split):
    cases = {
        r"lacks (\d+) of the \1 training scans": replace(signals, values=signals.values * 2),
        "validation scans of": signals[~run_split.validation],
        "has seen every scan": signals[~run_split.test],
        "is for regression": simulate_mixtures(),
        "not trained on: yew": replace(
            signals, labels=np.where(run_split.test, "yew", signals.labels)
        ),
        "another label or target": replace(signals, labels=signals.labels[::-1]),
    }
    for message, data in cases.items():
        with pytest.raises(InputError, match=message):
            compare(data, [checkpoint, BASELINE])


def test_compare_raises_for_a_missing_or_damaged_checkpoint(signals):
    with pytest.raises(InputError, match="does not exist"):
        compare(signals, ["best.ckpt"])
    Path("best.ckpt").write_text("text")
    with pytest.raises(InputError, match="is damaged"):
        compare(signals, ["best.ckpt"])


def test_compare_scores_several_checkpoints_of_one_split(signals, checkpoint):
    Path("other").mkdir()
    shutil.copy(checkpoint, "other")
    comparison = compare(signals, [checkpoint, "other/best.ckpt"], resume="cache")
    assert list(comparison.trials) == ["checkpoints/best.ckpt", "other/best.ckpt"]


def test_compare_raises_for_checkpoints_of_different_splits(signals, checkpoint, tmp_path):
    fit_run(tmp_path, simulate_spectra(), "--data.fold", 1)
    with pytest.raises(InputError, match="trained on different splits"):
        compare(signals, [checkpoint, "checkpoints/best.ckpt"])


def test_name_checkpoints_returns_the_shortest_distinct_suffixes():
    paths = [Path(name) for name in ("a/x/best.ckpt", "b/x/best.ckpt", "a/x/last.ckpt")]
    assert name_checkpoints(paths) == ["a/x/best.ckpt", "b/x/best.ckpt", "last.ckpt"]
    with pytest.raises(InputError, match="repeat the checkpoint"):
        name_checkpoints([paths[0], paths[0].resolve()])


@pytest.mark.slow
def test_compare_reports_a_regression_checkpoint(regression_directory):
    signals = sdp.read(regression_directory / "scans.csv")
    methods = [regression_directory / "checkpoints" / "best.ckpt", SVR()]
    results = write_report(compare(signals, methods), "out").results
    assert (results["rmse"] < 10).all()
    with pytest.raises(InputError, match="another label or target"):
        compare(replace(signals, targets=signals.targets + 1), methods)


@pytest.mark.parametrize("format_name", ["format-1", "format-2"])
def test_compare_reports_a_checkpoint_of_an_earlier_format(format_name):
    stored_path = FIXTURE_DIRECTORY / format_name / "classes-sdp-densenet.ckpt.xz"
    Path("old.ckpt").write_bytes(lzma.decompress(stored_path.read_bytes()))
    path = write_signals(replace(simulate_spectra(channels=40), specimens=None), "train.csv")
    if format_name == "format-1":
        # That format split this table by scan, so every inferred specimen has a seen scan.
        with pytest.raises(InputError, match=r"saw their specimen.*independent=True"):
            compare(sdp.read(path), ["old.ckpt"])
    signals = sdp.read(path, independent=format_name == "format-1")
    results = write_report(compare(signals, ["old.ckpt", BASELINE]), "out").results
    assert results["accuracy"][0] > 0.9


def test_compare_retrains_the_config_of_a_run_in_each_fold(signals, run_directory):
    config = run_directory / "lightning_logs" / "version_0" / "config.yaml"
    trials = compare(signals, [config], folds=2).trials["version_0-config"]
    assert len(trials) == 2
    for trial in trials:
        network = trial.model.chain.steps_[-1]
        assert (network.backbone, network.batch_size, network.best_epoch_) == ("test_resnet", 8, 1)
        assert trial.split.validation.any()


def test_train_accepts_the_config_of_a_regression_run(regression_directory):
    model = train(simulate_mixtures(), regression_directory / "checkpoints" / "config.yaml")
    assert model.predict(simulate_mixtures(seed=1))["prediction"].between(5, 25).all()


def test_train_raises_for_a_checkpoint(signals, checkpoint):
    with pytest.raises(InputError, match=r"trained already.*config\.yaml"):
        train(signals, checkpoint)
