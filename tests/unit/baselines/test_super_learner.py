import numpy as np
import pytest
from simulated import simulate_spectra
from sklearn.dummy import DummyClassifier

from baselines import (
    Grid,
    KernelClassifier,
    MLPClassifier,
    ShrinkageLDA,
    SuperLearner,
    SVMClassifier,
)
from training import load_model, save_model, train


def make_rings(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 2))
    return X, np.hypot(*X.T) > 1.2


def test_nonlinear_member_takes_the_weight_if_the_classes_are_not_linearly_separable():
    estimators = {"lda": ShrinkageLDA(), "svm": SVMClassifier(Grid(step=7))}
    learner = SuperLearner(estimators, views=["raw"]).fit(*make_rings(0))
    assert learner.get_method_weights()["svm"] > 0.9
    assert learner.score(*make_rings(1)) > 0.9


def test_slow_estimators_are_fitted_on_the_best_views_only():
    signals = simulate_spectra(band=0.03)
    estimators = {"lda": ShrinkageLDA(), "kernel": KernelClassifier()}
    learner = SuperLearner(estimators, {"kernel": 1}, views=["raw", "snv+d1", "d2"])
    losses = learner.fit(signals.values, signals.y, signals.groups).losses_
    best_name = min((name for name in losses if name.startswith("lda")), key=losses.get)
    assert [name for name in losses if "kernel" in name] == [best_name.replace("lda", "kernel")]


def test_equal_views_are_fitted_once():
    learner = SuperLearner({"lda": ShrinkageLDA()}, views=["raw", "log"]).fit(*make_rings(0))
    assert list(learner.losses_) == ["lda on raw"]


@pytest.mark.parametrize(("min_joint_rows", "is_expected"), [(10, True), (1000, False)])
def test_joint_estimator_depends_on_the_row_count_and_is_stored(min_joint_rows, is_expected):
    signals = simulate_spectra()
    learner = SuperLearner(
        {"lda": ShrinkageLDA()},
        joint_estimators={"mlp": MLPClassifier(hidden=(8,), passes=100)},
        min_joint_rows=min_joint_rows,
        views=["d1", "snv+d1+asinh"],
        max_channels=30,
    )
    model = train(signals, learner)
    save_model(model, "model.sdp")
    assert any("mlp" in name for name in model.chain.steps_[-1].losses_) == is_expected
    loaded_probabilities = load_model("model.sdp").predict_proba(signals)
    np.testing.assert_array_equal(loaded_probabilities, model.predict_proba(signals))


def test_member_without_out_of_fold_predictions_is_rejected():
    with pytest.raises(ValueError, match="no out-of-fold predictions"):
        SuperLearner({"dummy": DummyClassifier()}, views=["raw"]).fit(*make_rings(0))
