"""The notebooks run, and their final results are correct."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

NOTEBOOK_DIRECTORY = Path(__file__).parents[2] / "notebooks"


def run_notebook(number):
    """Execute the notebook in the working directory, and return the text of its last output."""
    (path,) = NOTEBOOK_DIRECTORY.glob(f"{number}-*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        # One epoch runs the same code.
        cell.source = re.sub(r"epochs=\d+", "epochs=1", cell.source)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": Path.cwd()}}).execute()
    outputs = notebook.cells[-1].outputs
    return "".join(output.get("text") or output["data"]["text/plain"] for output in outputs)


def parse_percentage(text):
    return int(re.search(r"(\d+)%", text)[1])


def test_every_notebook_has_a_test():
    assert sorted(path.name[0] for path in NOTEBOOK_DIRECTORY.glob("*.ipynb")) == ["1", "2", "3"]


@pytest.mark.parametrize(
    "path", sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb")), ids=lambda path: path.stem
)
def test_notebook_is_stored_with_clean_outputs(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert cells[-1].outputs
    assert path.stat().st_size < 300_000
    assert not any(cell.metadata for cell in cells)
    outputs = [output for cell in cells for output in cell.outputs]
    assert not any(output.get("name") == "stderr" for output in outputs)
    texts = [output.get("text") or output.data["text/plain"] for output in outputs]
    assert not re.search(r"/(tmp|home|Users|root|work)/|\.venv", "".join(texts))


@pytest.mark.network
@pytest.mark.extended
def test_paper_notebook_reaches_a_high_test_accuracy():
    assert parse_percentage(run_notebook(1)) >= 80


@pytest.mark.extended
def test_own_data_notebook_rejects_the_novel_class():
    output = run_notebook(2)
    assert re.search(r"^Brasil +identified +\d", output, re.MULTILINE), output
    assert re.search(r"^Vietnam +unknown +20$", output, re.MULTILINE), output


@pytest.mark.extended
def test_regression_notebook_intervals_cover_the_targets():
    assert parse_percentage(run_notebook(3)) >= 85
