"""From format 4 to format 5, in which a ``SuperLearner`` may calibrate its members."""

from typing import Any

from training.serialization.tree import StoredObject, map_objects


def migrate_format_4(tree: Any) -> Any:
    """Migrate a ``Model``, or a checkpoint's ``FittedPreprocessing``."""
    return map_objects(tree, _add_calibrations)


def _add_calibrations(stored: StoredObject) -> StoredObject:
    if stored.class_name == "SuperLearner" and "members_" in stored.state:
        return StoredObject(stored.class_name, stored.state | {"calibrations_": {}})
    return stored
