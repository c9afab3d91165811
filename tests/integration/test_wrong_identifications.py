"""Changed scales, failed measurements, rare classes and corrections, from training to verdict."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from instruments import AXIS, make_asd, write_file
from simulated import simulate_failed_scan, simulate_mixtures, simulate_spectra, write_signals

from sdp import InputError, SignalSet, read
from training import compare, load_model, save_model, train, write_evidence, write_report

FAILURES = ["blank", "saturated", "dropout", "noise"]


@pytest.fixture(scope="module")
def model():
    return train(simulate_spectra(specimens=10), "lda")


def simulate_levels(seed, specimen_count=10):
    """Return classes that differ by 20% in gain, and only slightly in shape."""
    signals = simulate_spectra(specimens=specimen_count, band=0.06, seed=seed)
    gains = 1.2 ** np.unique(signals.labels, return_inverse=True)[1]
    return replace(signals, values=signals.values * gains[:, None])


@pytest.mark.parametrize("method", ["lda", "forest"])
def test_gain_or_offset_adds_no_wrong_identification(method):
    fitted, new = train(simulate_levels(0), method, trees=30), simulate_levels(1, 30)
    rates = []
    for gain, offset in [(1, 0), (0.5, 0), (1 / 1.2, 0), (1.2, 0), (2, 0), (1, 0.3), (1, -1.1)]:
        table = fitted.predict(replace(new, values=gain * new.values + offset), claimed="elm")
        is_identified = table["verdict"] == "identified"
        rates.append(np.mean(is_identified & (table["prediction"] != new.labels)))
        assert np.mean(table["claim"][new.labels == "elm"] == "disagrees") <= 0.05
        assert (gain, offset) != (1, 0) or is_identified.mean() > 0.6
    assert max(rates) <= rates[0] + 0.01


def test_regression_on_a_changed_gain_is_unknown():
    new = simulate_mixtures(seed=1)
    table = train(simulate_mixtures(), "pls").predict(replace(new, values=1.1 * new.values))
    assert set(table["verdict"]) == {"unknown"}
    assert set(table["reason"]) == {"gain or baseline differs from the references"}


def test_percent_scans_raise_until_they_are_converted(run_sdp, run_sdp_error, model):
    save_model(model, "model.sdp")
    new = simulate_spectra(seed=1)
    write_signals(replace(new, values=100 * new.values), "percent.csv")
    message = run_sdp_error("predict", "model.sdp", "percent.csv")
    options = [word for pair in re.findall(r"(--[\w-]+) (\w+)", message) for word in pair]
    run_sdp("predict", "model.sdp", "percent.csv", *options)
    assert pd.read_csv("predictions.csv")["prediction"].tolist() == new.labels.tolist()
    with pytest.raises(InputError, match="seems to be fraction"):
        model.predict(replace(new, values=new.values / 100))


@pytest.mark.parametrize("failure", FAILURES)
def test_failed_scan_is_invalid_and_excluded_from_its_specimen(model, failure):
    new = simulate_spectra(specimens=1, seed=1)
    expected = model.predict(new.take(slice(1, None)), by_specimen=True, claimed="ash")
    new.values[0] = simulate_failed_scan(new.values[0], failure)
    scan = model.predict(new, claimed="ash").iloc[0]
    assert (scan["verdict"], scan["reason"]) == ("invalid", failure)
    assert scan[["prediction", "confidence", "candidates", "claim"]].isna().all()
    actual = model.predict(new, by_specimen=True, claimed="ash")
    assert actual["reason"].iloc[0] == f"left out: ash-0-0 ({failure})"
    columns = ["prediction", "confidence", "verdict", "scans", "claim"]
    assert actual[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()


def test_saturation_is_found_on_a_shifted_axis(model):
    new = simulate_spectra(specimens=1, channels=70, seed=1)
    new = replace(new, axis=np.linspace(998, 1238, 70))
    new.values[0] = simulate_failed_scan(new.values[0], "saturated")
    assert model.predict(new)["reason"].iloc[0] == "saturated"


@pytest.mark.slow
def test_training_and_comparison_exclude_and_name_failed_scans(run_sdp):
    signals, rows = simulate_spectra(), [0, 10, 20, 40]
    clean = signals.take(~np.isin(np.arange(54), rows))
    for row, failure in zip(rows, FAILURES, strict=True):
        signals.values[row] = simulate_failed_scan(signals.values[row], failure)
    output = run_sdp(
        "train", write_signals(signals, "scans.csv"), "--method", "lda", "--out", "model.sdp"
    )
    names = "ash-0-0 (blank), ash-3-1 (saturated), elm-0-2 (dropout), oak-1-1 (noise)"
    assert names in output
    new = simulate_spectra(seed=1)
    pd.testing.assert_frame_equal(
        load_model("model.sdp").predict(new), train(clean, "lda").predict(new)
    )
    summary = write_report(compare(signals, ["lda"]), "report")
    assert summary.results["test_scans"][0] == 50
    assert names in Path("report/report.html").read_text()


def test_evidence_page_gives_the_reason_and_no_class(model):
    new = simulate_spectra(specimens=1, seed=1).take([0, 3, 4])
    new.values[:2] = 0
    invalid, partial = (path.read_text() for path in write_evidence(model, new, "pages", "ash"))
    assert "Invalid measurement: blank" in invalid
    assert "Nearest reference" not in invalid
    assert "Invalid scans were left out: elm-0-0 (blank)" in partial


@pytest.mark.parametrize("specimen_count", [1, 2, 3, 5])
def test_true_claims_of_a_rare_class_are_rarely_contradicted(specimen_count):
    new, is_contradicted, false_claims = simulate_spectra(specimens=20, band=0.07, seed=9), [], []
    for seed in range(3):
        signals = simulate_spectra(specimens=15, band=0.07, seed=seed)
        fitted = train(signals.take(slice(3 * (15 - specimen_count), None)), "lda", views=["raw"])
        claims = fitted.predict(new, claimed="ash")["claim"]
        is_contradicted.append(claims[new.labels == "ash"] == "disagrees")
        elms = fitted.predict(new, claimed="oak")[new.labels == "elm"]
        false_claims += elms["claim"][~elms["candidates"].str.contains("oak")].tolist()
    assert np.mean(is_contradicted) <= 0.05
    assert len(false_claims) > 80
    assert np.mean(np.array(false_claims) == "disagrees") > 0.9


def write_stepped_scans(directory, seed):
    """Write ASD files whose outer detectors have random offsets."""
    signals, rng = (
        simulate_spectra(specimens=6, channels=len(AXIS), seed=seed),
        np.random.default_rng(seed),
    )
    for name, scan in zip(signals.samples, signals.values / 4, strict=True):
        low, high = rng.normal(0.1, 0.02, 2)
        write_file(
            f"{directory}/{name}.asd", make_asd(scan + low * (AXIS <= 1040) + high * (AXIS > 1100))
        )


@pytest.mark.parametrize("options", [[], ["--to", "absorbance", "--x-unit", "cm-1"]])
def test_splice_is_stored_in_the_table_and_the_model(run_sdp, options):
    write_stepped_scans("references", 0)
    write_stepped_scans("new", 1)
    run_sdp("convert", "references", "--pattern", "{label}-{group}-*", "--splice", *options)
    run_sdp("train", "table.csv", "--method", "lda", "--out", "model.sdp")
    run_sdp("convert", "new", "--out", "unspliced.csv")
    run_sdp("convert", "new", "--splice", "--out", "spliced.csv")
    fitted = load_model("model.sdp")
    expected = fitted.predict(read("spliced.csv", truth=False))
    assert np.mean(expected["verdict"] == "identified") > 0.7
    for source in ("new", "unspliced.csv"):
        pd.testing.assert_frame_equal(fitted.predict(read(source, truth=False)), expected)


def test_model_of_unspliced_scans_rejects_spliced_scans():
    write_stepped_scans("scans", 0)
    fitted = train(read("scans", pattern="{label}-{group}-*"), "lda")
    with pytest.raises(InputError, match="train with `splice`"):
        fitted.predict(read("scans", splice=(), truth=False))


def test_average_is_stored_in_the_table_and_the_model(run_sdp):
    run_sdp("convert", write_signals(simulate_spectra(specimens=10), "scans.csv"), "--average")
    fitted, new = train(read("table.csv"), "lda"), simulate_spectra(seed=1)
    means = SignalSet(new.values.reshape(18, 3, -1).mean(axis=1), new.axis, np.arange(18))
    np.testing.assert_allclose(
        fitted.score_scans(new).scores[::3], fitted.score_scans(means).scores
    )


def test_distant_scan_contradicts_no_claim_and_is_excluded_from_its_specimen(model):
    new = simulate_spectra(specimens=2, seed=1).take(slice(3, 6))
    expected = model.predict(new.take([1, 2]), by_specimen=True)["confidence"].iloc[0]
    new.values[0, 40:] += np.random.default_rng(0).normal(0, 0.3, 20)
    scan = model.predict(new, claimed="ash").iloc[0]
    assert (scan["verdict"], scan["claim"]) == ("unknown", "unconfirmed")
    specimen = model.predict(new, by_specimen=True).iloc[0]
    assert specimen["reason"].endswith("left out: ash-1-0 (outlier)")
    assert specimen["confidence"] == pytest.approx(expected)


def test_average_keeps_a_specimen_whose_scans_all_failed(run_sdp, model):
    save_model(model, "model.sdp")
    new = simulate_spectra(specimens=2, seed=1)
    new.values[:4] = 0
    assert "ash-1-0 (blank)" in run_sdp(
        "predict", "model.sdp", write_signals(new, "new.csv"), "--average"
    )
    assert (pd.read_csv("predictions.csv")["verdict"] == "invalid").tolist() == [True] + [False] * 5


def test_low_standards_of_a_concentration_series_are_identified():
    def simulate_series(seed):
        targets = np.repeat([0.0, 1, 2, 5, 10, 20, 50, 100], 5)
        values = np.outer(targets, np.exp(-(np.linspace(-3, 3, 60) ** 2))) / 100
        values += np.random.default_rng(seed).normal(0, 1e-4, values.shape)
        return SignalSet(values, 1000 + np.arange(60), np.arange(40), targets=targets)

    fitted = train(simulate_series(0), "pls", views=["raw"])
    assert fitted.provenance.excluded_scans == []
    assert set(fitted.predict(simulate_series(1))["verdict"][5:]) == {"identified"}


def test_model_of_scans_without_steps_accepts_spliced_scans():
    write_stepped_scans("scans", 0)
    spliced = read("scans", pattern="{label}-{group}-*", splice=())
    noise = np.random.default_rng(0).normal(0, 1e-3, spliced.values.shape)
    fitted = train(replace(spliced, values=spliced.values + noise, spliced=False), "lda")
    assert fitted.predict(spliced)["prediction"].tolist() == spliced.labels.tolist()
