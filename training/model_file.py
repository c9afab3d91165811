"""Saving and loading models."""

from pathlib import Path

from sdp.exceptions import InputError
from sdp.utils.extensions import validate_extension
from training.model import Model
from training.serialization.archive import read_archive, write_archive
from training.serialization.detection import is_model_file


def save_model(model: Model, path: str | Path) -> None:
    """Write ``model`` to ``path`` atomically.

    Args:
        model: A model from ``train``, ``adapt`` or ``load_model``.
        path: The file to write, usually with the extension ``.sdp``.

    Raises:
        InputError: The path holds a file that is not a model, or a step cannot be stored safely.
    """
    validate_model_path(Path(path))
    write_archive(Path(path), model)


def validate_model_path(path: Path) -> None:
    """Raise if a model at ``path`` would be misnamed, or would replace another kind of file."""
    validate_extension(path, "a model", (".sdp", ".zip", ".bin"))
    is_model = path.suffix.lower() == ".sdp" or is_model_file(path)
    if path.is_file() and path.stat().st_size and not is_model:
        raise InputError(f"{path} is not a model, and would be overwritten. Choose another output.")


def load_model(path: str | Path, steps: bool = True, device: str = "auto") -> Model:
    """Read a model of this release or an earlier one, without running code from the file.

    Args:
        path: A model file, or a checkpoint of ``sdp-lightning``.
        steps: Load the fitted steps. Without them the model can only be described, but torch is
            not imported.
        device: Where networks run, whichever device trained them.

    Raises:
        InputError: The file is missing or damaged, or has a newer format.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a model made by 'sdp train'.")
    if path.suffix == ".ckpt" and not is_model_file(path):
        from training.densenet.checkpoint import load_checkpoint_model

        return load_checkpoint_model(path, device)
    model = read_archive(path, skipped_field=None if steps else "chain")
    if not isinstance(model, Model):
        raise InputError(f"{path} is damaged, or is not a model. Copy or train it again.")
    model.set_device(device)
    return model
