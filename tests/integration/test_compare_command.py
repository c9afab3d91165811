"""The command compare and its report."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from simulated import simulate_mixtures, simulate_spectra, write_signals
from sklearn import metrics


def test_classification_metrics_match_scikit_learn(run_sdp):
    data = write_signals(simulate_spectra(band=0.03).take(slice(6, None)), "scans.csv")
    output = run_sdp("compare", data, "--methods", "lda,pls", "--folds", 2, "--out", "out")
    results, predictions = pd.read_csv("out/results.csv"), pd.read_csv("out/predictions.csv")
    assert list(results)[:2] == ["method", "accuracy"]
    assert results["method"].tolist() == ["lda", "pls"]
    recalls = pd.read_csv("out/recall.csv")
    for row in results.itertuples():
        pair = predictions.loc[
            predictions["method"] == row.method, ["label", "prediction"]
        ].T.to_numpy()
        assert row.accuracy == pytest.approx(metrics.accuracy_score(*pair))
        assert row.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(*pair))
        actual = recalls.loc[recalls["method"] == row.method, "recall"]
        np.testing.assert_allclose(actual, metrics.recall_score(*pair, average=None))
        assert f"{row.accuracy:.1%}" in output


@pytest.mark.slow
def test_regression_metrics_match_scikit_learn(run_sdp):
    run_sdp(
        "compare",
        write_signals(simulate_mixtures(), "scans.csv"),
        "--methods",
        "pls",
        "--format",
        "pdf",
        "--out",
        "out",
    )
    names = {path.name for path in Path("out/figures").iterdir()}
    assert names == {"ranking.pdf", "pls-residuals.pdf", "pls-vip.pdf", "pls-coefficients.pdf"}
    row, predictions = pd.read_csv("out/results.csv").iloc[0], pd.read_csv("out/predictions.csv")
    pair = predictions["target"], predictions["prediction"]
    assert list(row.index[:2]) == ["method", "rmse"]
    assert row["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert row["r2"] == pytest.approx(metrics.r2_score(*pair))
    assert row["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
    assert row["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(*pair))
    assert row["bias"] == pytest.approx(pair[1].mean() - pair[0].mean())
    assert row["rpd"] == pytest.approx(pair[0].std() / row["rmse"])


@pytest.mark.slow
def test_mape_is_omitted_if_a_target_is_zero(run_sdp):
    signals = simulate_mixtures()
    data = write_signals(
        replace(signals, targets=signals.targets - signals.targets[0]), "scans.csv"
    )
    assert "MAPE is left out" in run_sdp("compare", data, "--methods", "pls", "--out", "out")
    assert pd.read_csv("out/results.csv")["mape"].isna().all()


@pytest.mark.extended
def test_report_of_a_network_is_self_contained_and_has_learning_curves(run_sdp, table, tiny_recipe):
    run_sdp("compare", table, "--methods", f"lda,{tiny_recipe}", "--folds", 2, "--out", "out")
    assert pd.read_csv("out/results.csv")["method"].tolist() == ["lda", "tiny"]
    page = Path("out/report.html").read_text()
    for heading in ("Learning curves", "Confusion matrix", "Recall of each"):
        assert heading in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "no specimen ids" not in page


@pytest.mark.slow
def test_report_warns_of_insignificant_differences_and_missing_specimen_ids(run_sdp):
    data = write_signals(replace(simulate_spectra(scans=1), specimens=None), "scans.csv")
    output = run_sdp("compare", data, "--methods", "lda,pls", "--out", "out")
    for text in (output, Path("out/report.html").read_text()):
        assert "shows no significant difference from" in text
        assert "no specimen ids" in text


def test_report_escapes_html_and_formulas_in_labels(run_sdp):
    data = write_signals(simulate_spectra(("<script>x</script>", "=1+1", "../$a_^$")), "scans.csv")
    run_sdp("compare", data, "--methods", "lda", "--dpi", 40, "--out", "out")
    assert Image.open("out/figures/lda-confusion.png").info["dpi"][0] == pytest.approx(40, abs=0.1)
    assert "<script>" not in Path("out/report.html").read_text()
    assert "'=1+1" in set(pd.read_csv("out/predictions.csv")["prediction"])
