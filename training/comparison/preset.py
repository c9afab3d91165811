"""Presets: YAML files with the arguments of ``compare``."""

from pathlib import Path
from typing import Any, TypedDict

from sdp.exceptions import InputError
from training.recipes.recipe import Recipe, parse_recipe
from training.recipes.schema import read_yaml, validate_entries

_PRESET_DIRECTORY = Path(__file__).with_name("presets")


class _Preset(TypedDict, total=False):
    methods: list[Any]
    split: str
    folds: int
    always_validate: bool
    sweep: dict[str, Any]


def load_preset(name: str | Path) -> dict[str, Any]:
    """Return the keywords of ``compare`` from a shipped preset's name or a YAML file's path.

    Raises:
        InputError: There is no such preset, or its file is invalid.
    """
    shipped_paths = {path.stem: path for path in _PRESET_DIRECTORY.glob("*.yaml")}
    path = shipped_paths.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(
            f"There is no comparison '{name}'. Choose from {', '.join(sorted(shipped_paths))}, "
            "or give the path of a YAML file."
        )
    preset = read_yaml(path)
    validate_entries(path, _Preset, preset)
    entries = enumerate(preset.get("methods", []), start=1)
    return preset | {"methods": [_parse_method(path, entry, number) for number, entry in entries]}


def _parse_method(path: Path, entry: Any, number: int) -> Recipe | str:
    if isinstance(entry, dict):
        return parse_recipe(path, {"name": f"method-{number}"} | entry)
    return str(entry)
