"""YAML files whose entries are the fields of a class."""

from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import yaml

from sdp.exceptions import InputError


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the mapping in a YAML file."""
    try:
        entries = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(entries, dict):
        raise InputError(f"{path} must hold 'key: value' lines, as the shipped recipes do.")
    return entries


def validate_entries(path: Path, schema: type, entries: dict[str, Any]) -> None:
    """Raise unless the file's ``entries`` have the names and the types of fields of ``schema``."""
    types = {name: _get_runtime_type(hint) for name, hint in get_type_hints(schema).items()}
    for name, value in entries.items():
        if name not in types:
            raise InputError(f"{path} has an entry '{name}'. It may have only {list(types)}.")
        if not isinstance(value, types[name]):
            raise InputError(f"{path}: '{name}' must be a {types[name].__name__}, not {value!r}.")


def _get_runtime_type(hint: Any) -> type:
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]
    return object if hint is Any else get_origin(hint) or hint
