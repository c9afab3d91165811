"""The registry of the dataclasses that a model file may hold."""

RECORD_CLASSES: dict[str, type] = {}


def register_record[T: type](record_class: T) -> T:
    """Allow a dataclass in model files. Its name and its fields become part of the format."""
    RECORD_CLASSES[record_class.__name__] = record_class
    return record_class
