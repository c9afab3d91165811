"""docs/api.md is current and complete, and the manual's links resolve."""

import re
from importlib import import_module
from pathlib import Path
from runpy import run_path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def reference():
    script = run_path(str(ROOT / "scripts" / "generate_api_reference.py"))
    return script["generate_reference"]()


def get_section(reference, name):
    return reference.split(f"### {name}\n")[1].split("\n## ")[0].split("\n### ")[0]


def list_anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_api_page_equals_generated_reference(reference):
    stored = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert stored.splitlines() == reference.splitlines(), "docs/api.md is stale. Run `make docs`."


@pytest.mark.parametrize("package", ["sdp", "baselines", "training"])
def test_reference_has_section_for_every_export(reference, package):
    for name in import_module(package).__all__:
        assert get_section(reference, f"{package}.{name}").strip(), name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("training.SpectraDataModule", "| `folds` | `int` | `5` | The number of folds"),
        ("baselines.ShrinkageLDA", "| `cv_loss_` |"),
        ("baselines.ShrinkageLDA", "- `fit(X, y, groups=None)`"),
    ],
)
def test_reference_includes_inherited_documentation(reference, name, expected):
    assert expected in get_section(reference, name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_links_resolve_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file_name, anchor in links:
        target = page.parent / file_name if file_name else page
        assert target.exists(), file_name
        assert not anchor or anchor in list_anchors(target), f"{file_name}#{anchor}"
