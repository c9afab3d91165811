"""The model format: JSON and arrays, with no pickle and no module paths."""
