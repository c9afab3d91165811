"""The stored tree: plain values, arrays and stored objects, and its JSON form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

type State = dict[str, Any]


@dataclass(frozen=True)
class StoredObject:
    """An estimator or a record, as the name of its class and its attributes."""

    class_name: str
    state: State


@dataclass(frozen=True)
class ForeignObject:
    """An object of another library, in the format of skops."""

    data: bytes


def map_objects(tree: Any, function: Callable[[StoredObject], Any]) -> Any:
    """Return ``tree`` with ``function`` applied to every stored object, innermost first."""
    match tree:
        case StoredObject(class_name, state):
            return function(StoredObject(class_name, map_objects(state, function)))
        case dict():
            return {key: map_objects(item, function) for key, item in tree.items()}
        case list():
            return [map_objects(item, function) for item in tree]
        case tuple():
            return tuple(map_objects(item, function) for item in tree)
    return tree


def convert_to_json(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return the JSON form of ``tree``, and add its numeric arrays to ``arrays``."""
    match tree:
        case StoredObject(class_name, state):
            return {"step": class_name, "state": convert_to_json(state, arrays)}
        case ForeignObject(data):
            return {"skops": convert_to_json(np.frombuffer(data, dtype=np.uint8), arrays)}
        case dict():
            return {"dict": {key: convert_to_json(item, arrays) for key, item in tree.items()}}
        case list():
            return [convert_to_json(item, arrays) for item in tree]
        case tuple():
            return {"tuple": convert_to_json(list(tree), arrays)}
        case np.ndarray() if tree.dtype.kind in "UO":
            return {"text": tree.tolist()}
        case np.ndarray():
            key = str(len(arrays))
            arrays[key] = np.asarray(tree, order="C")
            return {"array": key}
    return tree


def convert_from_json(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return the tree whose JSON form is ``node``."""
    match node:
        case {"step": class_name, "state": state}:
            return StoredObject(class_name, convert_from_json(state, arrays))
        case {"skops": data}:
            return ForeignObject(convert_from_json(data, arrays).tobytes())
        case {"dict": items}:
            return {key: convert_from_json(item, arrays) for key, item in items.items()}
        case list():
            return [convert_from_json(item, arrays) for item in node]
        case {"tuple": items}:
            return tuple(convert_from_json(items, arrays))
        case {"text": items}:
            return np.array(items)
        case {"array": key}:
            return arrays[key]
    return node
