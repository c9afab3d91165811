"""ArrayDataModule as the input of train and compare."""

import numpy as np
import pandas as pd
import pytest
from simulated import simulate_spectra

from sdp import Columns, InputError, read
from training import ArrayDataModule, compare, train
from training.reports.tables import convert_to_table

READING_OPTIONS = {"columns": Columns(label="wood"), "range": (1040, 1200), "encoding": "gbk"}


@pytest.fixture
def gbk_table(tmp_path):
    path = tmp_path / "gbk.csv"
    table = convert_to_table(simulate_spectra(("紫檀", "黄檀"))).rename(columns={"label": "wood"})
    table.to_csv(path, index=False, encoding="gbk")
    return path


def test_train_applies_the_reading_options(gbk_table):
    model = train(ArrayDataModule(gbk_table, **READING_OPTIONS), "lda")
    assert model.classes_.tolist() == ["紫檀", "黄檀"]
    assert model.input_spec.axis.tolist() == list(range(1040, 1201, 4))
    expected = train(read(gbk_table, **READING_OPTIONS), "lda")
    new = simulate_spectra(("紫檀", "黄檀"), seed=1)
    pd.testing.assert_frame_equal(model.predict(new), expected.predict(new))


def test_compare_applies_the_reading_options_and_the_splits(gbk_table):
    data = ArrayDataModule(gbk_table, folds=3, seed=4, **READING_OPTIONS)
    comparison = compare(data, ["lda"])
    assert comparison.signals.axis.tolist() == list(range(1040, 1201, 4))
    assert set(comparison.get_predictions("lda")["prediction"]) == {"紫檀", "黄檀"}
    assert (comparison.seed, len(data.splits)) == (4, 3)
    for trial, split in zip(comparison.trials["lda"], data.splits, strict=True):
        np.testing.assert_array_equal(trial.split.test, split.test)


def test_compare_arguments_override_the_splits_without_changing_the_data_module(table):
    data = ArrayDataModule(table, split="holdout", seed=4)
    comparison = compare(data, ["lda"], folds=2)
    assert (comparison.scheme, comparison.seed, len(comparison.trials["lda"])) == ("kfold", 4, 2)
    assert (data.scheme, len(data.splits)) == ("holdout", 1)


def test_get_split_raises_for_an_unknown_fold(table):
    data = ArrayDataModule(table, folds=2)
    assert data.get_split(1) is data.splits[1]
    with pytest.raises(InputError, match=r"no fold 2\. Choose from \[0, 1\]"):
        data.get_split(2)


@pytest.mark.parametrize("function", [train, compare])
def test_array_in_place_of_signals_raises(function):
    with pytest.raises(InputError, match="must be a SignalSet or a data module, got ndarray"):
        function(simulate_spectra().values)
