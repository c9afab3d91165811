"""The case reports of ``sdp predict --evidence``."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from servers import format_scan, train_model_file
from simulated import WOODS, simulate_known_woods, simulate_mixtures, simulate_spectra

from training import load_model, train
from training.reports.evidence_batch import PredictedBatch
from training.reports.evidence_calibration import CalibrationView, NoveltyCheck
from training.reports.evidence_findings import describe_result, format_check


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wood.sdp"
    return train_model_file(simulate_known_woods(specimens=8), path)


def compute_sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.slow
def test_reports_state_the_case_the_digests_and_the_evidence(run_sdp, model_path):
    scans = simulate_spectra(WOODS, specimens=1, scans=6, seed=2)
    Path("scans").mkdir()
    for name, index in [*((f"a_{i}", i) for i in range(6)), ("b_0", 18)]:
        Path("scans", f"{name}.csv").write_bytes(format_scan(scans, index))
    case = ["--case-number", "C-17", "--operator", "A. Martin", "--instrument", "NIR 4"]
    options = ["--pattern", "{group}_*", "--claimed", "oak", "--evidence", "pages"]
    run_sdp("predict", model_path, "scans", *options, *case)
    contradicted, unknown, index = (path.read_text() for path in sorted(Path("pages").iterdir()))

    for page in (contradicted, unknown, index):
        for text in (*case[1::2], compute_sha256(model_path), "Accuracy 100.0%", "Signature"):
            assert text in page
    assert "Claim contradicted" in contradicted
    assert re.search(r"ash \((identified|nearest)\).*oak \(claimed\)", contradicted, re.DOTALL)
    score, threshold = re.search(r"score (\S+) exceeds the threshold of (\S+)\.", unknown).groups()
    assert float(score) > float(threshold)

    digests = [compute_sha256(path) for path in sorted(Path("scans").iterdir())]
    assert [digest in unknown for digest in digests] == [False] * 6 + [True]
    assert all(digest in index for digest in digests)
    lines = "".join(sorted(f"{digest}\n" for digest in digests[:6]))
    assert hashlib.sha256(lines.encode()).hexdigest() in contradicted
    assert re.findall(r'href="(.*?)"', index) == ["1-a.html", "2-b.html"]


def test_invalid_case_options_are_rejected(run_sdp_error, model_path, table):
    command = ["predict", model_path, table]
    assert "Add --evidence" in run_sdp_error(*command, "--operator", "A. Martin")
    message = run_sdp_error(*command, "--operator", "x" * 81, "--evidence", "pages")
    assert "--operator must have at most 80 characters" in message
    Path("index.html").write_text("mine")
    assert "Choose another directory" in run_sdp_error(*command, "--evidence", ".")
    assert Path("index.html").read_text() == "mine"


def test_a_check_is_exceeded_exactly_when_the_verdict_is_unknown(model_path):
    scans = simulate_spectra(WOODS, specimens=5, seed=3)
    values = scans.values.copy()
    values[:3] *= 3
    # One distant scan is left out of its specimen, and must not count in the checks either.
    values[3] += np.sin(np.arange(values.shape[1]) / 2) / 3
    specimens = PredictedBatch(load_model(model_path), replace(scans, values=values)).specimens
    is_unknown = [item.result["verdict"] == "unknown" for item in specimens]
    assert [any(check.is_exceeded for check in item.checks) for item in specimens] == is_unknown
    assert 0 < sum(is_unknown) < len(specimens)
    assert "outlier" in specimens[1].result["left_out"]


def test_close_score_and_threshold_are_printed_differently():
    assert format_check(NoveltyCheck("", 2.0312, 2.0308)) == ("2.0312", "2.0308")


@pytest.mark.parametrize(
    ("columns", "status", "text"),
    [
        ({}, "result", "Identified as oak"),
        ({"claimed": "oak", "claim": "agrees"}, "agreement", "Identified as oak"),
        ({"claimed": "teak", "claim": "no references"}, "inconclusive", "Identified as oak"),
        (
            {"verdict": "unknown", "unknown_reason": "", "claimed": "elm", "claim": "disagrees"},
            "contradiction",
            "Unknown: outside",
        ),
        ({"verdict": "ambiguous", "candidates": "oak | elm"}, "inconclusive", "between oak, elm"),
    ],
)
def test_finding_follows_the_verdict_and_the_claim(model_path, columns, status, text):
    result = {"verdict": "identified", "prediction": "oak", "candidates": "oak", "left_out": ""}
    finding = describe_result(result | columns, [], CalibrationView(load_model(model_path)))
    assert finding.status == status
    assert text in finding.headline


def test_finding_gives_the_range_that_a_target_is_outside_of():
    calibration = CalibrationView(train(simulate_mixtures(), "pls"))
    reason = "outside the range of the targets"
    result = {"verdict": "unknown", "prediction": 31.0, "unknown_reason": reason, "left_out": ""}
    finding = describe_result(result, [], calibration)
    assert finding.label == "Outside calibration"
    assert re.search(r"31\.00 is unreliable.* 10\.\d\d to 19\.\d\d", finding.details[0])
