"""Recipes, and scikit-learn estimators as methods."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from simulated import FAST_PARAMETERS, simulate_mixtures, simulate_spectra
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sdp import Chain, InputError
from training import compare, load_model, load_recipe, save_model, train


def test_build_chain_sets_parameters_of_nested_steps():
    chain = load_recipe("forest").build_chain(simulate_spectra(), random_state=7)
    assert isinstance(chain, Chain)
    assert chain.steps[0].estimator.random_state == 7


@pytest.mark.parametrize("method", ["bp", "tree-svm", "untuned-svm"])
def test_waveform_steps_are_not_applied_to_spectra(method):
    model = train(simulate_spectra(), method, **FAST_PARAMETERS)
    assert model.chain.steps_[-1].n_features_in_ == 60


def test_misspelt_parameter_raises():
    with pytest.raises(InputError, match="No step has a parameter 'epocs'"):
        train(simulate_spectra(), "lda", epocs=3)


def test_pipeline_as_a_method_predicts_as_the_pipeline():
    signals, new = simulate_spectra(band=0.02), simulate_spectra(band=0.02, seed=1)
    pipeline = make_pipeline(StandardScaler(), "passthrough", LogisticRegression())
    model = train(signals, pipeline)
    assert model.method == "LogisticRegression"
    assert not hasattr(pipeline[-1], "coef_")
    pipeline.fit(signals.values, signals.labels)
    np.testing.assert_allclose(
        model.chain.predict_proba(new.values), pipeline.predict_proba(new.values)
    )
    assert model.predict(new)["prediction"].tolist() == pipeline.predict(new.values).tolist()


def test_compare_accepts_a_regression_pipeline():
    comparison = compare(simulate_mixtures(), [make_pipeline(StandardScaler(), Ridge())])
    predictions = comparison.get_predictions("Ridge")
    assert r2_score(predictions["y_true"], predictions["prediction"]) > 0.9


def test_regressor_as_a_method_raises_for_labels():
    with pytest.raises(InputError, match="'Ridge' does not support classification"):
        train(simulate_spectra(), Ridge())


def test_recipe_with_select_k_best_is_saved_and_loaded():
    selector = {"class_path": "sklearn.feature_selection.SelectKBest", "init_args": {"k": 12}}
    recipe = {"steps": [selector], "classifier": "baselines.ShrinkageLDA"}
    Path("k-best.yaml").write_text(yaml.safe_dump(recipe))
    model, new = train(simulate_spectra(), "k-best.yaml"), simulate_spectra(seed=1)
    save_model(model, "model.sdp")
    loaded = load_model("model.sdp")
    assert loaded.chain.steps_[0].get_support().sum() == 12
    assert loaded.predict(new)["prediction"].tolist() == new.labels.tolist()
    pd.testing.assert_frame_equal(loaded.predict(new), model.predict(new))
