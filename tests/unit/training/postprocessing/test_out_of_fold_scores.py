"""Verdicts are calibrated on scores that no supervised step has leaked into."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest
from sklearn.svm import SVC

from baselines import ShrinkageLDA
from sdp import Chain, SignalSet
from training import Recipe, load_model, save_model, train


def simulate_noise():
    values = 5 + np.random.default_rng(0).normal(size=(120, 2000))
    labels = np.tile(["ash", "oak"], 60)
    return SignalSet(values, 1000 + np.arange(2000), np.arange(120), labels, independent=True)


def test_foreign_selector_does_not_inflate_the_validation_accuracy():
    model = train(simulate_noise(), Chain([SelectKBest(k=20), ShrinkageLDA()]))
    assert model.calibrator.validation_metrics["scan"] < 0.7


def test_selector_in_a_blend_member_does_not_inflate_the_validation_accuracy():
    Path("member.yaml").write_text(
        "steps: [sdp.ClassOutliers, {class_path: sdp.ClusterFilter, init_args: {keep: 20}}]\n"
        "classifier: baselines.ShrinkageLDA"
    )
    model = train(simulate_noise(), Recipe("blend", blend=["member.yaml"]))
    assert model.calibrator.validation_metrics["scan"] < 0.7


def test_chain_withholds_a_validation_mask_of_integers():
    signals = simulate_noise()
    validation = np.repeat([0, 1], [90, 30])
    chain = Chain([ShrinkageLDA()]).fit(signals.values, signals.y, validation=validation)
    assert len(chain.steps_[-1].out_of_fold_) == 90


@pytest.mark.slow
def test_calibrated_classifier_predicts_the_same_after_saving():
    signals = simulate_noise()
    model = train(signals, CalibratedClassifierCV(SVC(), cv=2))
    save_model(model, "model.sdp")
    expected = model.predict_proba(signals)
    np.testing.assert_allclose(load_model("model.sdp").predict_proba(signals), expected)
