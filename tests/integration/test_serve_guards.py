"""The server rejects foreign, oversized and unsafe requests, and keeps no upload."""

import tempfile
from pathlib import Path

import pytest
from servers import format_scan, post_files, run_server, train_model_file
from simulated import simulate_spectra

from training.serving.settings import ServerSettings

LABELS = ("<b>ash</b>", "=1+1", "oak")
SCAN = format_scan(simulate_spectra(specimens=1, seed=1), 3)
FILES = [("a.csv", SCAN)]


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wood.sdp"
    return train_model_file(simulate_spectra(LABELS), path)


@pytest.fixture(scope="module")
def client(model_path):
    with run_server(model_path, max_upload_mb=1, max_files=3, allowed_hosts=("Lab-PC",)) as client:
        yield client


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("lab-pc", 200),
        ("other.invalid", 400),
        ("localhost.other.invalid", 400),
        ("other.invalid@localhost", 400),
        ("[::1", 400),
    ],
)
def test_host_header_must_name_this_server(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status
    assert post_files(client, FILES, headers={"Host": host}).status_code == status


def test_other_ip_addresses_are_allowed_only_when_listening_beyond_loopback():
    assert not ServerSettings().is_allowed_host("192.0.2.7")
    assert ServerSettings(host="0.0.0.0").is_allowed_host("192.0.2.7")
    assert not ServerSettings(host="0.0.0.0").is_allowed_host("other.invalid")


def test_origin_header_must_be_the_servers_own(client):
    own_origin = str(client.base_url).rstrip("/")
    assert post_files(client, FILES, headers={"Origin": own_origin}).status_code == 200
    for origin in ("http://other.invalid", "null", "http://127.0.0.1:1"):
        assert post_files(client, FILES, headers={"Origin": origin}).status_code == 403


def test_size_is_limited_with_or_without_a_stated_length(client):
    request = client.build_request("POST", "/api/predict", files={"files": ("a.csv", bytes(2**20))})
    body, headers = request.read(), {"Content-Type": request.headers["Content-Type"]}
    response = client.post("/api/predict", content=body, headers=headers)
    assert response.status_code == 413
    assert "--max-upload-mb" in response.json()["detail"]
    assert client.post("/api/predict", content=iter([body]), headers=headers).status_code == 413


def test_file_count_is_limited(client):
    assert post_files(client, FILES * 3).status_code == 200
    response = post_files(client, FILES * 4)
    assert response.status_code == 400
    assert "Too many files" in response.json()["detail"]


def test_model_or_recipe_is_rejected(client, model_path):
    model = model_path.read_bytes()
    for file in (("m.sdp", model), ("renamed.npz", model), ("m.ckpt", b"1"), ("r.yaml", b"a: 1")):
        response = post_files(client, [*FILES, file])
        assert response.status_code == 422
        assert response.json()["detail"].startswith(f"{file[0]} is a model or a recipe")


def test_names_are_not_paths_and_no_upload_is_kept(client, tmp_path, monkeypatch):
    temporary_directory = tmp_path / "a" / "b"
    temporary_directory.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    written_paths, original_open = [], Path.open

    def record_open(path, mode="r", *arguments, **keywords):
        if mode == "xb":
            written_paths.append(path)
        return original_open(path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", record_open)
    samples = {
        "../../x.csv": "x",
        "..\\x.csv": "x",
        f"{tmp_path}/x.csv": "x",
        "x" * 400 + ".csv": "x" * 400,
    }
    for name, sample in samples.items():
        assert post_files(client, [(name, SCAN)]).json()["predictions"][0]["sample"] == sample
    assert post_files(client, [("x.csv", b"")]).status_code == 422
    assert post_files(client, [("x.csv", SCAN)], "/page/identify").is_success

    assert len(written_paths) == len(samples) + 2
    assert all(path.parents[1] == temporary_directory for path in written_paths)
    assert all("x" not in path.name for path in written_paths)
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "a", temporary_directory]


@pytest.mark.slow
def test_names_stay_text_in_html_and_in_csv(client):
    files = [("<i>scan.csv", SCAN), ("=SUM(A1).csv", SCAN)]
    fields = {"claims": ["<u>teak", "@x"], "operator": "<script>"}
    csv = post_files(client, files, "/page/identify", **fields).json()["csv"]
    assert "\n'=SUM(A1),'=1+1," in csv
    assert ",'@x," in csv
    result = post_files(client, files, "/page/reports/0", **fields).json()
    page = client.get("/")
    html = result["summary"] + result["report"] + page.text
    for text in ("<i>scan", "<u>teak", "<script>", "<b>ash"):
        assert text not in html
        assert text.replace("<", "&lt;").replace(">", "&gt;") in html
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
