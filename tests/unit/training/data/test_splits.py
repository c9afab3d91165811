"""The outer splits into training, validation and test scans."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import simulate_mixtures, simulate_spectra

from sdp import InputError
from training.data.splits import make_splits


@given(
    st.lists(st.integers(3, 9), min_size=2, max_size=4),
    st.sampled_from(["holdout", "kfold"]),
    st.integers(2, 6),
    st.integers(0, 99),
)
def test_make_splits_keeps_specimens_whole_and_trains_on_every_class(sizes, scheme, folds, seed):
    full = simulate_spectra(labels="abcd"[: len(sizes)], specimens=9, channels=4)
    selected_groups = np.concatenate([9 * c + np.arange(size) for c, size in enumerate(sizes)])
    signals = full.take(np.flatnonzero(np.isin(full.groups, selected_groups)))
    splits = make_splits(signals, scheme, folds, seed)
    for split in splits:
        parts = np.array([split.train, split.validation, split.test])
        assert (parts.sum(axis=0) == 1).all()
        assert sum(len(set(signals.specimens[part])) for part in parts) == sum(sizes)
        assert set(signals.labels[split.train]) == set(signals.labels)
    if scheme == "kfold":
        assert (np.sum([split.test for split in splits], axis=0) == 1).all()
        for label in set(signals.labels):
            assert np.ptp([(signals.labels[split.test] == label).sum() for split in splits]) <= 3


def test_holdout_ratio_is_10_3_3_in_each_class():
    signals = simulate_spectra(specimens=16, scans=1)
    (split,) = make_splits(signals, "holdout")
    for part, count in ((split.train, 10), (split.validation, 3), (split.test, 3)):
        assert np.unique(signals.labels[part], return_counts=True)[1].tolist() == [count] * 3


def test_kfold_stratifies_targets():
    signals = simulate_mixtures(specimens=50)
    means = [signals.targets[split.test].mean() for split in make_splits(signals)]
    assert np.ptp(means) < 0.2 * signals.targets.std()


def test_make_splits_follows_the_fold_column():
    signals = simulate_spectra()
    folds = signals.groups % 3 - 1
    splits = make_splits(replace(signals, folds=folds))
    assert [split.test.tolist() for split in splits] == [(folds == k).tolist() for k in (0, 1)]


def test_fold_column_that_separates_a_specimen_raises():
    signals = simulate_spectra()
    with pytest.raises(InputError, match="specimen 'ash-0' has scans in several folds"):
        make_splits(replace(signals, folds=np.arange(len(signals)) % 2))


def test_fold_column_that_tests_a_whole_class_raises():
    signals = simulate_spectra()
    with pytest.raises(InputError, match="class 'oak' has too few specimens"):
        make_splits(replace(signals, folds=np.where(signals.labels == "oak", 0, -1)))


def test_make_splits_is_determined_by_seed():
    first, again, other = (make_splits(simulate_spectra(), seed=seed)[0].test for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
