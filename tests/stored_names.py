"""The names that a model file stores, and the script that writes their snapshot.

After raising FORMAT_VERSION and adding a migration, run ``python tests/stored_names.py``.
"""

import json
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from sklearn.base import BaseEstimator

from sdp.records import RECORD_CLASSES
from training.serialization.migrations import FORMAT_VERSION
from training.serialization.registry import (
    PACKAGES,
    find_class,
    list_fitted_attributes,
    list_parameters,
)

SNAPSHOT_PATH = Path(__file__).parent / "fixtures" / "stored-names.json"
# Until a format is released, its migration may still grow.
LAST_RELEASED_FORMAT = 4


def list_storable_classes():
    """Return the exported estimators and the records, by name."""
    packages = [import_module(name) for name in PACKAGES]
    for package in packages:
        # A record is registered when its module is imported.
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    names = {*RECORD_CLASSES, *(name for package in packages for name in package.__all__)}
    return {name: find_class(name) for name in sorted(names) if find_class(name)}


def list_stored_names(stored_class):
    """Return a record's fields, or an estimator's parameters and fitted attributes."""
    names = set(list_parameters(stored_class))
    if issubclass(stored_class, BaseEstimator):
        names.update(list_fitted_attributes(stored_class))
    return sorted(names)


def make_snapshot():
    """Return the format version, and the stored names of each class."""
    classes = {name: list_stored_names(item) for name, item in list_storable_classes().items()}
    return {"format_version": FORMAT_VERSION, "classes": classes}


def read_snapshot():
    """Return the committed result of ``make_snapshot``."""
    return json.loads(SNAPSHOT_PATH.read_text())


def update_snapshot():
    """Write the snapshot. Within a released format, classes may only be added."""
    previous, current = read_snapshot(), make_snapshot()
    changed = [
        name for name, names in previous["classes"].items() if current["classes"].get(name) != names
    ]
    if changed and FORMAT_VERSION == LAST_RELEASED_FORMAT:
        sys.exit(f"{changed} changed. Raise FORMAT_VERSION and add a migration first.")
    SNAPSHOT_PATH.write_text(json.dumps(current, indent=1) + "\n")


if __name__ == "__main__":
    update_snapshot()
