"""The server's page and the printed case report, in the Chromium on PATH."""

import io
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader
from servers import TIMEOUT_SECONDS, format_scan, run_server, train_model_file
from simulated import WOODS, simulate_known_woods, simulate_mixtures, simulate_spectra

from training import CaseDetails, train, write_evidence

pytestmark = pytest.mark.slow

NEW_SCANS = simulate_spectra(WOODS, specimens=1, scans=5, seed=2)
ASH, ASH_REPEAT, ELM = (format_scan(NEW_SCANS, index) for index in (0, 1, 5))
# Without these, Chromium contacts its maker's servers.
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MAX_TAB_COUNT = 30


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH.")
    expect.set_options(timeout=1000 * TIMEOUT_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)


@pytest.fixture(scope="module")
def server_url(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wood.sdp"
    with run_server(train_model_file(simulate_known_woods(specimens=8), path)) as client:
        yield str(client.base_url)


@pytest.fixture
def page(browser, server_url):
    """Yield the page, and assert that it had no script error and needed no other server."""
    problems = []

    def reject_request(route):
        problems.append(route.request.url)
        route.abort()

    page = browser.new_page(base_url=server_url)
    page.set_default_timeout(1000 * TIMEOUT_SECONDS)
    page.route(lambda url: not url.startswith(server_url), reject_request)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda item: item.type == "error" and problems.append(item.text))
    # The first listener enables interception asynchronously, which a key press could overtake.
    page.on("filechooser", lambda _: None)
    page.goto("/")
    yield page
    page.close()
    assert not problems


def make_payloads(files):
    return [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files]


def tab_to(page, locator, key="Tab"):
    for _ in range(MAX_TAB_COUNT):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
    pytest.fail(f"{locator} cannot be reached with {key}.")


def download_with_enter(page, button_name):
    tab_to(page, page.get_by_role("button", name=button_name))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    return Path(download.value.path())


def assert_no_horizontal_scroll(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_specimen_is_identified_and_printed_with_only_the_keyboard(page):
    tab_to(page, page.get_by_label("Choose files"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    files = [("a.csv", ASH), ("b.csv", ASH_REPEAT), ("<b>c.csv", ELM), ("cut.asd", b"as7\0")]
    chooser.value.set_files(make_payloads(files))
    for label, text in (("Specimen of a.csv", "Plank 1"), ("Claimed species of a.csv", "oak")):
        tab_to(page, page.get_by_label(label))
        page.keyboard.type(text)
    tab_to(page, page.get_by_role("button", name="Same as above: b.csv"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("Case number"))
    page.keyboard.type("C-17\n")

    expect(page.locator(".finding")).to_contain_text("Claim contradicted")
    expect(page.locator(".result-name")).to_have_text(["Plank 1", "<b>c"])
    expect(page.locator("#file-list li").last).to_contain_text("cut.asd is truncated")
    images = page.locator("#specimen img")
    assert len(images.evaluate_all("all => Promise.all(all.map(image => image.decode()))")) == 7
    table = pd.read_csv(download_with_enter(page, "Download CSV"))
    assert table.loc[0, ["sample", "scans", "claim"]].tolist() == ["Plank 1", 2, "disagrees"]

    # A headless browser has no print dialog, so the frame's text is recorded instead.
    page.evaluate("""() => new MutationObserver(() => {
        const frame = document.querySelector("iframe");
        frame.contentWindow.print = () => window.printed = frame.contentDocument.body.innerText;
    }).observe(document.body, {childList: true})""")
    tab_to(page, page.get_by_role("button", name="Print case report"))
    page.keyboard.press("Enter")
    assert "C-17" in page.wait_for_function("() => window.printed").json_value()
    assert "Specimen Plank 1" in download_with_enter(page, "Save report").read_text()

    tab_to(page, page.locator("#result-list button").last, "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".finding")).to_contain_text("elm")
    # A result must not outlive the claim that it was computed for.
    page.get_by_label("Claimed species of a.csv").fill("ash")
    expect(page.locator("#specimen")).to_be_hidden()
    expect(page.get_by_label("Claimed species of b.csv")).to_have_value("ash")


def test_dropped_directories_are_identified_and_explored_at_a_phones_width(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    for name, content in (
        ("one/a.csv", ASH),
        ("one/b.csv", ASH_REPEAT),
        ("x" * 90 + "/a.csv", ELM),
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": sorted(map(str, tmp_path.iterdir())), "dragOperationsMask": 1}
    for event in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": event, "x": 180, "y": 200, "data": data})
    page.get_by_role("button", name="Identify").click()
    expect(page.locator(".finding")).to_contain_text("ash")
    expect(page.locator(".result-name")).to_have_text(["one", "x" * 90])
    expect(page.locator("#result-list")).to_be_in_viewport()
    assert_no_horizontal_scroll(page)

    page.get_by_role("link", name="Explore patterns").click()
    expect(page.locator("#group-patterns figcaption")).to_have_count(3)
    expect(page.locator("#scan-select option:checked")).to_have_text("a")
    pattern = page.locator("#pattern")
    for label in ("Lag", "Gain (degrees)", "Channels kept"):
        previous_image = pattern.get_attribute("src")
        page.get_by_label(label, exact=True).press("ArrowRight")
        expect(pattern).not_to_have_attribute("src", previous_image)
    assert Image.open(download_with_enter(page, "Download PNG")).size == (896, 896)
    assert_no_horizontal_scroll(page)


def test_api_documentation_renders_offline(page):
    page.goto("/docs")
    expect(page.locator(".opblock-summary")).to_contain_text("/api/predict")


def lengthen(names):
    return np.array([f"{name} " + "Dalbergia MELANOXYLON Guill. & Perr. " * 4 for name in names])


def write_longest_reports(training_scans, scans, method):
    """Write reports whose every text is long, and which list the most files."""
    training_scans = replace(training_scans, specimens=lengthen(training_scans.specimens))
    model = replace(train(training_scans, method), training_notes=tuple(lengthen("ABC")))
    Path("scans").mkdir(exist_ok=True)
    for name in lengthen("12345"):
        Path("scans", name).write_text(name)
    scans = replace(scans, specimens=lengthen(scans.specimens), samples=lengthen(scans.samples))
    case = CaseDetails(*(text[:80] for text in lengthen("XYZ")))
    paths = {"model_path": next(Path("scans").iterdir()), "data_path": "scans"}
    return write_evidence(model, scans, method, case=case, **paths)


def test_reports_with_long_names_print_on_one_sheet(browser):
    known = simulate_known_woods(specimens=8)
    scans = NEW_SCANS.take(NEW_SCANS.labels != "oak")
    values = scans.values.copy()
    values[5] = 0
    scans = replace(scans, values=values, claims=lengthen(["ash"] * len(scans)))
    paths = write_longest_reports(replace(known, labels=lengthen(known.labels)), scans, "lda")
    paths += write_longest_reports(simulate_mixtures(), simulate_mixtures(seed=1)[:2], "pls")
    labels = ["AGREES WITH THE CLAIM", "CLAIM CONTRADICTED", "Novelty score", "WITHIN CALIBRATION"]
    page = browser.new_page()
    for path, label in zip(paths, labels, strict=True):
        page.goto(path.resolve().as_uri())
        for paper in ("A4", "Letter"):
            (sheet,) = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
            text = sheet.extract_text().replace(" ", "")
            assert label.replace(" ", "") in text
            assert "Signature" in text
    page.close()
