"""Execute the notebooks, or those named on the command line, and store their outputs in place."""

import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK_DIRECTORY = Path(__file__).parents[1] / "notebooks"


def run_notebook(path: Path) -> None:
    """Execute the notebook at ``path`` in a temporary directory, and overwrite it on success.

    Standard error, which has progress bars and warnings with local paths, is printed instead of
    stored.
    """
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as directory:
        resources = {"metadata": {"path": directory}}
        client = NotebookClient(
            notebook, record_timing=False, coalesce_streams=True, resources=resources
        )
        client.execute()
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            if output.get("name") == "stderr":
                print(output.text, end="", file=sys.stderr)
                cell.outputs.remove(output)
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)


def main() -> None:
    """Run each notebook, and print its time."""
    for path in map(Path, sys.argv[1:] or sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb"))):
        start_time = time.perf_counter()
        run_notebook(path)
        print(f"Wrote {path.name} in {time.perf_counter() - start_time:.0f} s", flush=True)


if __name__ == "__main__":
    main()
