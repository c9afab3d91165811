import numpy as np
import pytest
from simulated import simulate_spectra
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold

from baselines import PLSClassifier, ShrinkageLDA
from sdp import Chain, View


def test_third_argument_of_fit_is_groups():
    signals = simulate_spectra(specimens=10, band=0)
    X, y = signals.values, signals.labels
    chain = Chain([View("raw"), ShrinkageLDA()])
    positional_loss = chain.fit(X, y, signals.groups).cv_loss_
    assert positional_loss == chain.fit(X, y, groups=signals.groups).cv_loss_
    assert positional_loss > 0.9 * np.log(3) > 2 * chain.fit(X, y).cv_loss_


@pytest.mark.parametrize("name", ["group", "sample_weight", "thickness"])
def test_fit_raises_for_a_keyword_that_no_step_requests(name):
    signals = simulate_spectra()
    with pytest.raises(TypeError, match=f"'{name}'"):
        Chain([ShrinkageLDA()]).fit(signals.values, signals.labels, **{name: signals.groups})


def test_nested_parameters_number_the_steps_of_one_class():
    chain = Chain([View("snv"), View("d1"), ShrinkageLDA()])
    parameters = clone(chain).set_params(**{"view-2__name": "d2"}).get_params()
    assert (parameters["view-1__name"], parameters["view-2__name"]) == ("snv", "d2")
    assert chain.get_params()["view-2__name"] == "d1"


@pytest.mark.parametrize("name", ["lda__shrinkage", "shrinkagelda__penalty"])
def test_set_params_raises_for_an_unknown_step_or_parameter(name):
    with pytest.raises(ValueError, match="Invalid parameter"):
        Chain([ShrinkageLDA()]).set_params(**{name: 0.1})


def test_grid_search_tunes_nested_parameters():
    signals = simulate_spectra(specimens=12, scans=1, band=0.1)
    X = signals.values * np.random.default_rng(0).lognormal(0, 1, (len(signals), 1))
    chain = Chain([View("raw"), ShrinkageLDA()])
    grid = {"view__name": ["raw", "snv"], "shrinkagelda__shrinkage": [0.9, 1.0]}
    search = GridSearchCV(chain, grid, cv=3, error_score="raise").fit(X, signals.labels)
    view, lda = search.best_estimator_.steps_
    assert view.name == search.best_params_["view__name"] == "snv"
    assert lda.best_params_["shrinkage"] == search.best_params_["shrinkagelda__shrinkage"]
    assert search.best_score_ > 0.9 > 0.7 > search.cv_results_["mean_test_score"].min()
    assert chain.get_params()["view__name"] == "raw"


def test_grid_search_replaces_a_step_by_name():
    signals = simulate_spectra()
    grid = {"shrinkagelda": [PLSClassifier(3)]}
    search = GridSearchCV(Chain([View("raw"), ShrinkageLDA()]), grid, cv=2, error_score="raise")
    search.fit(signals.values, signals.labels)
    assert isinstance(search.best_estimator_.steps_[-1], PLSClassifier)


def test_grid_search_routes_groups_to_the_splitter_and_the_steps():
    signals = simulate_spectra(specimens=10, band=0)
    X, y = signals.values, signals.labels
    chain = Chain([View("raw"), ShrinkageLDA()])
    search = GridSearchCV(chain, {"view__name": ["raw"]}, cv=GroupKFold(3), error_score="raise")
    with config_context(enable_metadata_routing=True):
        search.fit(X, y, groups=signals.groups)
    # There is no class signal, so only leakage between repeat scans could give a low loss.
    assert search.best_score_ < 0.6
    assert search.best_estimator_.cv_loss_ == chain.fit(X, y, signals.groups).cv_loss_
    assert search.best_estimator_.cv_loss_ > 0.9 * np.log(3)
