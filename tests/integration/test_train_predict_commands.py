"""The commands train and predict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated import simulate_mixtures, simulate_spectra, write_signals
from sklearn import metrics

from training import load_model
from training.reports.tables import convert_to_table


def read_text_table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "labels", [("紫檀", "黄檀", "愈疮木"), ("10", "20", "030"), ("-ve", "+", "-1")]
)
@pytest.mark.parametrize("method", ["lda", "forest"])
def test_predict_returns_labels_verbatim(run_sdp, method, labels):
    new = replace(simulate_spectra(labels, seed=1), samples=np.arange(54))
    run_sdp(
        "train",
        write_signals(simulate_spectra(labels), "known.csv"),
        "--method",
        method,
        "--out",
        "model",
    )
    run_sdp(
        "predict",
        "model",
        write_signals(replace(new, labels=None), "new.csv"),
        "--out",
        "predictions.csv",
    )
    predictions = read_text_table("predictions.csv")
    assert list(predictions)[:4] == ["sample", "prediction", "confidence", "verdict"]
    assert predictions["sample"].tolist() == new.samples.tolist()
    assert predictions["prediction"].tolist() == new.labels.tolist()
    assert predictions["confidence"].astype(float).between(1 / 3, 1).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["pls", "svm", "forest", "pso-svm", "abc-svm"])
def test_predict_returns_accurate_targets(run_sdp, method):
    new = simulate_mixtures(seed=1)
    run_sdp(
        "train",
        write_signals(simulate_mixtures(), "known.csv"),
        "--method",
        method,
        "--out",
        "model",
    )
    run_sdp("predict", "model", write_signals(new, "new.csv"))
    assert metrics.r2_score(new.targets, pd.read_csv("predictions.csv")["prediction"]) > 0.9


def test_train_writes_identical_models_to_distinct_default_paths(run_sdp, table):
    for _ in range(2):
        run_sdp("train", table, "--method", "lda")
    first, second = sorted(Path("checkpoints").iterdir())
    assert first.read_bytes() == second.read_bytes()
    assert load_model(first).method == "lda"


def test_predict_is_invariant_to_axis_direction(run_sdp, table):
    run_sdp("train", table, "--method", "lda", "--out", "model")
    convert_to_table(simulate_spectra()).iloc[:, ::-1].to_csv("reversed.csv", index=False)
    run_sdp("predict", "model", table, "--out", "a.csv")
    run_sdp("predict", "model", "reversed.csv", "--out", "b.csv")
    assert Path("a.csv").read_text() == Path("b.csv").read_text()


def test_predict_rejects_scans_that_do_not_cover_the_model_axis(run_sdp, run_sdp_error, table):
    run_sdp("train", table, "--method", "lda", "--out", "model")
    shifted = write_signals(
        replace(simulate_spectra(), axis=simulate_spectra().axis + 40), "shifted.csv"
    )
    assert "from 1040 to 1276" in run_sdp_error("predict", "model", shifted)


@pytest.fixture
def claimed_scans(run_sdp):
    """Train the model 'm' on labels with special characters, and write evidence for new scans."""
    labels = ("<b>紫檀</b>", "=1+1", "../oak")
    run_sdp(
        "train",
        write_signals(simulate_spectra(labels, specimens=8), "known.csv"),
        "--method",
        "lda",
        "--out",
        "m",
    )
    path = write_signals(simulate_spectra(labels, specimens=1, seed=1), "new.csv")
    run_sdp("predict", "m", path, "--claimed", "../OAK", "--by-specimen", "--evidence", "pages")
    return path


@pytest.mark.slow
def test_predict_checks_claims_and_escapes_formulas(claimed_scans):
    predictions = pd.read_csv("predictions.csv")
    assert predictions["claim"].tolist() == ["disagrees", "disagrees", "agrees"]
    assert predictions["prediction"][1] == predictions["candidates"][1] == "'=1+1"


@pytest.mark.slow
def test_evidence_pages_report_claims_and_escape_html(claimed_scans):
    first, _, last = (page.read_text("utf-8") for page in sorted(Path("pages").glob("?-*")))
    assert "Identified as &lt;b&gt;紫檀" in first
    assert "does not agree" in first
    assert "the scan agrees" in last


@pytest.mark.slow
def test_commands_do_not_overwrite_evidence_pages_or_a_model(run_sdp_error, claimed_scans):
    assert "holds evidence pages" in run_sdp_error(
        "predict", "m", claimed_scans, "--evidence", "pages"
    )
    assert "is a model" in run_sdp_error("convert", claimed_scans, "--out", "m")
