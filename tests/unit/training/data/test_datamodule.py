"""SpectraDataModule: its rows, its fitted steps and its stored state."""

import numpy as np
import pytest
import torch
from simulated import simulate_mixtures, simulate_spectra, write_signals

from sdp import InputError, UnitScaler, View
from sdp.task import Task
from training import SpectraDataModule, compare


def set_up_for_fit(path, **parameters):
    data = SpectraDataModule(path, **parameters)
    data.setup("fit")
    return data


def restore_data_module(source, path, **parameters):
    data = SpectraDataModule(path, **parameters)
    data.setup("test")
    data.load_state_dict(source.state_dict())
    return data


def test_split_equals_that_of_compare(table):
    data = set_up_for_fit(table, fold=2, seed=3)
    split = data.get_split(data.fold)
    expected = (
        compare(simulate_spectra(), ["lda"], seed=3, always_validate=True).trials["lda"][2].split
    )
    np.testing.assert_array_equal(split.train, expected.train)
    np.testing.assert_array_equal(split.validation, expected.validation)
    np.testing.assert_array_equal(split.test, expected.test)
    # The outlier rule removes 2, 2 and 1 of the classes' 12, 12 and 9 training scans.
    assert len(data.train_dataloader().dataset) == 33 - 5
    assert len(data.val_dataloader().dataset) == split.validation.sum()
    assert len(data.test_dataloader().dataset) == split.test.sum()


def test_steps_are_fitted_on_the_training_rows_only(table):
    data = set_up_for_fit(table, steps=[UnitScaler()])
    split, values = data.get_split(), data.signals.values
    expected = UnitScaler().fit(values[split.train]).transform(values[split.test])
    np.testing.assert_allclose(data.test_dataloader().dataset.rows.values, expected, atol=1e-6)


def test_regression_serves_targets_and_keeps_every_training_row():
    data = set_up_for_fit(write_signals(simulate_mixtures(), "mixtures.csv"))
    assert (data.task, data.classes) == (Task.REGRESSION, None)
    expected = data.signals.targets[data.get_split().train]
    np.testing.assert_allclose(data.training_dataset.rows.y, expected, rtol=1e-6)


def test_restored_state_serves_the_same_test_rows(table):
    data = set_up_for_fit(table)
    actual = restore_data_module(data, table).test_dataloader().dataset.rows
    expected = data.test_dataloader().dataset.rows
    assert torch.equal(actual.values, expected.values)
    assert torch.equal(actual.y, expected.y)


def test_new_table_is_tested_whole_with_the_stored_class_ids(table):
    path = write_signals(simulate_spectra(["oak"], specimens=2, seed=1), "new.csv")
    data = restore_data_module(set_up_for_fit(table), path)
    assert data.test_dataloader().dataset.rows.y.tolist() == [2] * 6


def test_restored_state_rejects_another_split(table):
    data = restore_data_module(set_up_for_fit(table), table, fold=1)
    with pytest.raises(InputError, match="trained on another split"):
        data.test_dataloader()


@pytest.mark.parametrize(
    ("signals", "message"),
    [
        (
            simulate_spectra(["oak", "yew"], seed=1),
            "class 'yew', which is not one of the checkpoint's",
        ),
        (simulate_mixtures(), "is for regression, and the checkpoint for classification"),
    ],
)
def test_restored_state_rejects_an_incompatible_table(table, signals, message):
    data = restore_data_module(set_up_for_fit(table), write_signals(signals, "new.csv"))
    with pytest.raises(InputError, match=message):
        data.test_dataloader()


def test_setup_raises_if_the_steps_leave_the_unit_range(table):
    with pytest.raises(InputError, match="End the steps with UnitScaler"):
        set_up_for_fit(table, steps=[View("snv")])
