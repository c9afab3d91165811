"""The names of the shipped recipes. Only the standard library is imported, for ``--help``."""

from pathlib import Path

RECIPE_DIRECTORY = Path(__file__).parent


def list_methods() -> list[str]:
    """Return the names of the shipped recipes."""
    return sorted(path.stem for path in RECIPE_DIRECTORY.glob("*.yaml"))
