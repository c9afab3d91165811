"""The server gives the results of ``sdp predict``, for every kind of model."""

import hashlib
import io
import lzma
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd
import pytest
import uvicorn
from scipy.io import wavfile
from servers import format_scan, post_files, run_server, train_model_file
from simulated import simulate_mixtures, simulate_spectra, write_signals

import sdp

NEW_SCANS = simulate_spectra(specimens=1, seed=1)
ASH, ELM, OAK = (format_scan(NEW_SCANS, index) for index in (0, 3, 6))
FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-3"


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wood.sdp"
    return train_model_file(simulate_spectra(specimens=8), path)


@pytest.fixture(scope="module")
def client(model_path):
    with run_server(model_path) as client:
        yield client


@pytest.fixture
def assert_same_as_command(run_sdp):
    """Return a function that compares a response with the command's table, and returns it."""

    def compare(response, model_path, data_path, *options):
        assert response.status_code == 200, response.text
        run_sdp("predict", model_path, data_path, "--out", "expected.parquet", *options)
        expected = pd.read_parquet("expected.parquet")
        rows = response.json()["predictions"]
        assert all(list(row) == list(expected) for row in rows)
        pd.testing.assert_frame_equal(pd.DataFrame(rows).astype(expected.dtypes), expected)
        return expected

    return compare


def write_files(files, directory="scans"):
    for name, content in files:
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return directory


def assert_page_requests_succeed(client, files):
    assert client.get("/").is_success
    assert post_files(client, files, "/page/identify").json()["specimens"]
    assert "Signature" in post_files(client, files, "/page/reports/0").json()["report"]
    scan = post_files(client, files, "/page/scans").json()["scans"][0]["values"]
    request = {"scan": scan, "lag": 2, "gain": 15, "channel_count": 20}
    assert len(client.post("/page/patterns", json=request).json()["groups"]) > 1


@pytest.mark.parametrize(
    ("fields", "options"),
    [({}, []), ({"by_specimen": "true", "claimed": "oak"}, ["--by-specimen", "--claimed", "oak"])],
)
def test_table_gives_the_rows_of_the_command(
    client, model_path, assert_same_as_command, fields, options
):
    values = NEW_SCANS.values.copy()
    values[0] = 0
    path = write_signals(replace(NEW_SCANS, values=values), Path("new.table"))
    response = post_files(client, [(path.name, path.read_bytes())], **fields)
    table = assert_same_as_command(response, model_path, path, *options)
    assert "blank" in table["reason"][0]


@pytest.mark.parametrize(
    ("files", "samples"),
    [
        ([("only.csv", ASH)], ["only"]),
        ([("b.csv", ELM), ("紫檀 #1.txt", OAK), ("a.csv", ASH)], ["a", "b", "紫檀 #1"]),
        ([("x_r.csv", ASH), ("x.csv", ASH), ("y.csv", ELM), ("a.jpg", b"\xff\xd8\0")], ["x", "y"]),
        ([("two/scan.csv", ELM), ("one/scan.csv", ASH)], ["one/scan", "two/scan"]),
        (
            [("a.csv", ASH), ("b.csv", ELM), ("labels.csv", b"file,claimed\na,ash\nb,oak\n")],
            ["a", "b"],
        ),
    ],
    ids=["one file", "unsorted", "exports of one scan", "directories", "label table"],
)
def test_files_give_the_rows_of_their_directory(
    client, model_path, assert_same_as_command, files, samples
):
    table = assert_same_as_command(post_files(client, files), model_path, write_files(files))
    assert table["sample"].tolist() == samples


def test_files_with_one_name_each_give_a_row(client, model_path, assert_same_as_command):
    response = post_files(client, [("scan.csv", OAK), ("scan.csv", ASH), ("scan.csv", ELM)])
    directory = write_files([("scan.csv", OAK), ("scan~2.csv", ASH), ("scan~3.csv", ELM)])
    table = assert_same_as_command(response, model_path, directory)
    assert table["prediction"].tolist() == ["oak", "ash", "elm"]


def test_pattern_applies_to_uploaded_names(model_path, assert_same_as_command):
    files = [("oak_p1_1.csv", ASH), ("oak_p1_2.csv", ASH), ("oak_p2_1.csv", OAK)]
    pattern = "{claimed}_{group}_*"
    with run_server(model_path, {"pattern": pattern}) as client:
        response = post_files(client, files, by_specimen="true")
    options = ["--pattern", pattern, "--by-specimen"]
    table = assert_same_as_command(response, model_path, write_files(files), *options)
    assert table[["sample", "scans"]].to_numpy().tolist() == [["p1", 2], ["p2", 1]]


def test_skipped_files_are_noted(client):
    response = post_files(client, [("a.csv", ASH), ("photo.jpg", b"\xff\xd8\0")])
    assert "Skipped 1 files: photo.jpg" in response.json()["notes"]


def test_twenty_concurrent_requests_get_their_own_results(client):
    def request_prediction(index):
        response = post_files(client, [(f"{index}.csv", (ASH, ELM)[index % 2])])
        (row,) = response.json()["predictions"]
        return row["sample"], row["prediction"]

    with ThreadPoolExecutor(20) as executor:
        results = list(executor.map(request_prediction, range(20)))
    assert results == [(str(index), ("ash", "elm")[index % 2]) for index in range(20)]


def test_invalid_file_fails_an_api_request_by_its_name(client):
    response = post_files(client, [("a.csv", ASH), ("cut.asd", b"as7" + bytes(20))])
    assert response.status_code == 422
    assert response.json()["detail"].startswith("cut.asd ")
    assert "upload-" not in response.text


def test_missing_files_field_is_named(client):
    response = client.post("/api/predict", data={"claimed": "oak"})
    assert (response.status_code, response.json()) == (422, {"detail": "files: Field required."})


def test_page_continues_without_invalid_files(client):
    short = b"".join(ASH.splitlines(keepends=True)[:30])
    files = [("z.csv", OAK), ("short.csv", short), ("cut.asd", b"as7\0"), ("a.csv", ASH)]
    result = post_files(client, files, "/page/identify").json()
    used, short_message, cut_message, also_used = result["file_messages"]
    assert used == also_used == ""
    assert short_message.startswith("short.csv has 30 channels")
    assert cut_message.startswith("cut.asd ")
    assert "\n" not in cut_message
    assert [specimen["name"] for specimen in result["specimens"]] == ["z", "a"]
    assert post_files(client, files[1:3], "/page/identify").json()["specimens"] == []


def test_page_groups_and_claims_as_a_label_table_does(client, model_path, run_sdp):
    files = [("a.csv", ASH), ("b.csv", format_scan(NEW_SCANS, 1)), ("c.csv", ELM), ("d.csv", OAK)]
    fields = {"specimens": ["plank", "plank", "", ""], "claims": ["oak", "", "elm", ""]}
    result = post_files(client, files, "/page/identify", **fields).json()
    labels = b"file,group,claimed\na,plank,oak\nb,plank,\nc,,elm\nd,,\n"
    run_sdp("predict", model_path, write_files([*files, ("labels.csv", labels)]), "--by-specimen")
    assert result["csv"] == Path("predictions.csv").read_text()
    assert result["specimens"][0]["status"] == "contradiction"


def test_page_rejects_two_claims_of_one_specimen(client):
    fields = {"specimens": ["plank", "plank"], "claims": ["oak", "elm"]}
    response = post_files(client, [("a.csv", ASH), ("b.csv", ASH)], "/page/identify", **fields)
    assert "several claimed classes" in response.json()["detail"]


@pytest.mark.slow
def test_archive_has_reports_with_the_digests_of_their_own_files(client, model_path):
    files = [("a.csv", ASH), ("b.csv", ELM)]
    response = post_files(client, files, "/page/archive", case_number="C-17")
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    assert archive.namelist() == ["1-a.html", "2-b.html", "index.html", "predictions.csv"]
    report = archive.read("1-a.html").decode()
    assert "C-17" in report
    assert hashlib.sha256(model_path.read_bytes()).hexdigest() in report
    assert hashlib.sha256(ASH).hexdigest() in report
    assert hashlib.sha256(ELM).hexdigest() not in report


@pytest.mark.parametrize(
    ("change", "message"),
    [({"lag": 30}, "lower the lag"), ({"scan": 99}, "scan must be in"), ({"scan": [1]}, "60 chan")],
)
def test_explorer_rejects_invalid_parameters(client, change, message):
    request = {"scan": 0, "lag": 2, "gain": 15, "channel_count": 20} | change
    assert message in client.post("/page/patterns", json=request).json()["detail"]


@pytest.mark.slow
def test_regression_model_is_served(assert_same_as_command):
    model_path = train_model_file(simulate_mixtures(), Path("model.sdp"), "pls")
    files = [("a.csv", format_scan(simulate_mixtures(seed=1), 0))]
    with run_server(model_path) as client:
        assert_same_as_command(post_files(client, files), model_path, write_files(files))
        (specimen,) = post_files(client, files, "/page/identify").json()["specimens"]
        assert specimen["label"] == "Within calibration"
        assert_page_requests_succeed(client, files)


def simulate_recording(frequency, seed):
    """Return a WAV file of two damped tones."""
    rng, time = np.random.default_rng(seed), np.arange(12_000) / 16_000
    impact = np.sin(2 * np.pi * (frequency + rng.normal(0, 10)) * time) * np.exp(-60 * time)
    samples = np.r_[np.zeros(4000), impact, impact]
    content = io.BytesIO()
    wavfile.write(content, 16_000, (2e4 * samples + rng.normal(0, 5, len(samples))).astype("<i2"))
    return content.getvalue()


@pytest.mark.slow
def test_waveform_model_is_served(assert_same_as_command):
    recordings = [
        (f"{label}/{seed}.wav", simulate_recording(frequency, frequency + seed))
        for label, frequency in (("low", 900), ("high", 2500))
        for seed in range(4)
    ]
    signals = sdp.read(write_files(recordings, "references"))
    model_path = train_model_file(signals, Path("model.sdp"))
    files = [("b.wav", simulate_recording(900, 0)), ("a.wav", simulate_recording(2500, 1))]
    with run_server(model_path) as client:
        table = assert_same_as_command(post_files(client, files), model_path, write_files(files))
        assert table["prediction"].tolist() == ["high", "low"]
        response = post_files(client, files, each_impact="true")
        assert len(assert_same_as_command(response, model_path, "scans", "--each-impact")) == 4
        assert_page_requests_succeed(client, files)


@pytest.mark.slow
def test_checkpoint_is_served(assert_same_as_command):
    checkpoint, table = Path("best.ckpt"), FIXTURES / "classes.csv"
    checkpoint.write_bytes(
        lzma.decompress((FIXTURES / "classes-sdp-finetune.ckpt.xz").read_bytes())
    )
    files = [(table.name, table.read_bytes())]
    with run_server(checkpoint) as client:
        assert_same_as_command(post_files(client, files), checkpoint, table)
        assert_page_requests_succeed(client, files)


def test_command_warms_up_and_listens_on_loopback(run_sdp, model_path, monkeypatch):
    original_run, responses = uvicorn.Server.run, []

    def run_for_one_request(server, sockets):
        host, port = sockets[0].getsockname()
        assert host == "127.0.0.1"
        assert {"renderer", "explorer"} <= vars(server.config.app.state.service).keys()
        with ThreadPoolExecutor(1) as executor:
            executor.submit(original_run, server, sockets)
            try:
                responses.append(httpx2.get(f"http://{host}:{port}/openapi.json", trust_env=False))
            finally:
                server.should_exit = True

    monkeypatch.setattr(uvicorn.Server, "run", run_for_one_request)
    assert "Serving wood.sdp at http://127.0.0.1:" in run_sdp("serve", model_path, "--port", 0)
    assert list(responses[0].json()["paths"]) == ["/api/predict"]


def test_command_reports_an_unusable_port_or_model(run_sdp_error, model_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert "Choose another --port" in run_sdp_error("serve", model_path, "--port", port)
    assert "--port must be at most" in run_sdp_error("serve", model_path, "--port", 70000)
    assert "absent.sdp is not a file" in run_sdp_error("serve", "absent.sdp")
