"""Upgrades of the stored tree, one function for each earlier format."""

from typing import Any

from training.serialization.migrations.format_1 import migrate_format_1
from training.serialization.migrations.format_2 import migrate_format_2
from training.serialization.migrations.format_3 import migrate_format_3
from training.serialization.migrations.format_4 import migrate_format_4

FORMAT_VERSION = 5
_MIGRATIONS = {1: migrate_format_1, 2: migrate_format_2, 3: migrate_format_3, 4: migrate_format_4}


def migrate_tree(tree: Any, format_version: int) -> Any:
    """Return a tree of ``format_version`` in the current format."""
    for version in range(format_version, FORMAT_VERSION):
        tree = _MIGRATIONS[version](tree)
    return tree
