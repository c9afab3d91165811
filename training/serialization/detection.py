"""Recognition of model files, without importing what loading one needs."""

import zipfile
from pathlib import Path


def is_model_file(path: Path) -> bool:
    """Return whether the file is a model archive, whatever its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile, OSError:
        return False
