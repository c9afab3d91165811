import numpy as np
import pytest
from simulated import FAST_PARAMETERS, simulate_spectra
from sklearn.feature_selection import RFE, RFECV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import training
from baselines import SVMRFE, SVMSCARS, ShrinkageLDA, TopRanked
from sdp import ReliefF
from sdp.model_selection import make_inner_folds
from sdp.task import Task


def make_classes(class_sizes, variable_count):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    means = rng.normal(size=(len(class_sizes), variable_count)) * rng.random(variable_count)
    return means[y] + rng.normal(size=(len(y), variable_count)), y


def score_by_minimum_margin(svc, X, y):
    """Return the accuracy of the rule of ``compute_class_scores``.

    It differs from SVC's voting only where no class wins all its pairs.
    """
    class_count = len(svc.classes_)
    if class_count == 2:
        return svc.score(X, y)
    margins = np.full((len(X), class_count, class_count), np.inf)
    first, second = np.triu_indices(class_count, 1)
    margins[:, first, second] = svc.decision_function(X)
    margins[:, second, first] = -svc.decision_function(X)
    return np.mean(margins.min(axis=2).argmax(axis=1) == y)


@pytest.mark.parametrize("class_sizes", [[25, 25], [15, 15, 15, 15]], ids=str)
def test_rfe_ranking_accuracies_and_support_match_scikit_learn(class_sizes):
    X, y = make_classes(class_sizes, 25)
    selector = SVMRFE().fit(X, y)
    X_scaled = StandardScaler().fit_transform(X)
    expected_ranking = RFE(SVC(kernel="linear"), n_features_to_select=1).fit(X_scaled, y).ranking_
    np.testing.assert_array_equal(selector.ranking_, expected_ranking)
    svc = SVC(kernel="linear", decision_function_shape="ovo")
    folds = make_inner_folds(y, None, Task.CLASSIFICATION, seed=0)
    reference = RFECV(svc, cv=folds, scoring=score_by_minimum_margin).fit(X_scaled, y)
    np.testing.assert_allclose(selector.accuracies_[::-1], reference.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(selector.support_, reference.support_)


def test_scars_variable_counts_follow_the_papers_schedule():
    counts = SVMSCARS(fits=2).fit(*make_classes([10, 10], 100)).counts_
    assert (counts[0], counts[12], counts[29]) == (100, 15, 1)


@pytest.mark.parametrize(
    "selector",
    [ReliefF(keep=9), SVMRFE(), SVMSCARS(), TopRanked(estimator=ShrinkageLDA())],
    ids=repr,
)
def test_selector_recovers_informative_bands(selector):
    X = np.random.default_rng(0).normal(size=(100, 150))
    y = np.repeat(np.arange(4), 25)
    bands = np.array([[20], [70], [120]]) + np.arange(3)
    for label, band in enumerate(bands):
        X[np.ix_(y == label, band)] += 4
    support = selector.fit(X, y).get_support()
    assert support[bands].any(axis=1).all()
    assert support[bands].sum() >= support.sum() / 2


@pytest.mark.slow
@pytest.mark.parametrize("selector", ["sdp.ReliefF", "baselines.SVMRFE", "baselines.SVMSCARS"])
def test_selector_keeps_enough_channels_for_a_dot_pattern(selector):
    recipe = training.Recipe(
        "custom", steps=[selector, "sdp.UnitScaler"], classifier="training.DenseNetClassifier"
    )
    model = training.train(simulate_spectra(), recipe, **FAST_PARAMETERS | {"epochs": 1})
    assert 10 < model.chain.steps_[-1].n_features_in_ < 60
