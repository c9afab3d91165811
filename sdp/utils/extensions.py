"""Checks that an output file's extension names the format that is written."""

import mimetypes
from collections.abc import Collection
from pathlib import Path

from sdp.exceptions import InputError

# Formats of data and models that the standard table of MIME types lacks.
_FORMAT_EXTENSIONS = {
    *(".onnx", ".pt", ".pth", ".ckpt", ".safetensors", ".pkl", ".pickle", ".joblib", ".skops"),
    *(".h5", ".hdf5", ".keras", ".tflite", ".pb", ".npy", ".npz", ".mat", ".rds", ".rdata"),
    *(".parquet", ".feather", ".xlsx", ".xlsm", ".ods", ".yaml", ".yml", ".tab", ".sdp"),
    *(".gz", ".bz2", ".xz", ".zst", ".asd", ".spc", ".spa", ".spg", ".sp", ".jdx", ".dx"),
}


def validate_extension(path: Path, content: str, extensions: Collection[str]) -> None:
    """Raise if the extension of ``path`` names a known format that is not among ``extensions``.

    Args:
        path: The output file. It may have no extension, or one of no known format.
        content: What is written, for the message, such as ``a model``.
        extensions: Those of the formats that can be written, in lower case.
    """
    suffix = path.suffix.lower()
    is_known = suffix in _FORMAT_EXTENSIONS or suffix in mimetypes.MimeTypes().types_map[True]
    if is_known and suffix not in extensions:
        raise InputError(
            f"{path} has the extension {suffix}, but {content} cannot be written in that format. "
            f"Use one of {', '.join(extensions)}."
        )
