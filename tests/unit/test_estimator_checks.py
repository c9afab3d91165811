"""scikit-learn's generic checks of the estimators of ``sdp`` and ``baselines``."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import baselines
import sdp

FAST_ESTIMATORS = [
    sdp.ClassOutliers(),
    sdp.ClusterFilter(),
    sdp.ReliefF(),
    sdp.UnitScaler(),
    sdp.ExponentialSmoothing(),
    sdp.View("snv+d1"),
    sdp.View("log+smooth+d2+local"),
    sdp.View("d1+asinh"),
    sdp.ChannelBinning(2),
    sdp.WaveView("levels"),
    sdp.WaveView("envelope"),
    sdp.ImpactFeatures(window=16, before=2),
    sdp.PulseFeatures(),
    sdp.Chain([sdp.View("raw"), baselines.ShrinkageLDA()]),
    baselines.ShrinkageLDA(),
    baselines.FocusedRegressor(),
    baselines.BandFilling(views=["raw"], points=12, cross_fit=False),
    baselines.PLSClassifier(),
    baselines.PLSRegressor(),
    baselines.SVMRFE(),
    baselines.SVMSCARS(rounds=3, fits=3),
    baselines.ViewBlend(baselines.PLSRegressor(), views=("raw", "d1")),
]
# The checks of each of these take 2 CPU seconds or more.
SLOW_ESTIMATORS = [
    baselines.FocusedClassifier(),
    baselines.KernelClassifier(),
    baselines.KernelRegressor(),
    baselines.Blend({"lda": baselines.ShrinkageLDA(), "kernel": baselines.KernelClassifier()}),
    baselines.ForestClassifier(trees=15),
    baselines.ForestRegressor(trees=15),
    baselines.SVMClassifier(baselines.Grid(step=7)),
    baselines.SVMRegressor(baselines.Grid(step=7)),
    baselines.SVMClassifier(baselines.ParticleSwarm(4, 2)),
    baselines.SVMRegressor(baselines.BeeColony(4, 1)),
    baselines.MLPClassifier(hidden=(16,), noise=0.1, passes=200),
    baselines.MLPRegressor(hidden=(16,), noise=0.1, passes=200),
    baselines.SuperLearner({"lda": baselines.ShrinkageLDA()}, views=("raw", "d1")),
    baselines.SuperLearner({"pls": baselines.PLSRegressor()}, views=("raw", "d1")),
    baselines.LinearSVM(),
    baselines.TreeSVM(baselines.SVMClassifier(baselines.Grid(step=7))),
    baselines.BPNetwork(max_epochs=30),
    baselines.TopRanked(estimator=baselines.ShrinkageLDA(0.1)),
    baselines.BestView(baselines.ShrinkageLDA(), views=("raw", "d1")),
    baselines.ViewBlend(baselines.ShrinkageLDA(), views=("raw", "d1")),
]


@parametrize_with_checks(FAST_ESTIMATORS)
def test_fast_estimator_passes_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.mark.extended
@parametrize_with_checks(SLOW_ESTIMATORS)
def test_costly_estimator_passes_scikit_learn_check(estimator, check):
    check(estimator)
