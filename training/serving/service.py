"""The served model, and the state that requests share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from sdp.readers.options import ReadOptions
from sdp.utils.progress import disable_progress
from training.model_file import load_model
from training.reports.evidence_calibration import CalibrationView
from training.reports.evidence_case import FileDigest

if TYPE_CHECKING:
    from training.reports.evidence import EvidenceRenderer
    from training.serving.explorer import PatternExplorer


class ModelService:
    """One model, which requests use one at a time.

    Args:
        model_path: A model file or a checkpoint.
        options: How uploads are read.
        device: Where networks run.

    Attributes:
        model: The model.
        model_digest: The digest of its file when it was loaded.
        calibration: Its references and validation metrics.
    """

    def __init__(
        self, model_path: Path, options: ReadOptions | None = None, device: str = "auto"
    ) -> None:
        self.model = load_model(model_path, device=device)
        self.model_digest = FileDigest.from_path(model_path)
        self.calibration = CalibrationView(self.model)
        self.options = options or ReadOptions(truth=False)
        self._lock = Lock()

    @contextmanager
    def lock_model(self) -> Iterator[None]:
        """Wait for other requests. Readers, estimators and matplotlib change global settings."""
        with self._lock, disable_progress():
            yield

    def warm_up(self) -> None:
        """Create the renderers now. That takes seconds, for which every request would wait."""
        with self.lock_model():
            _ = self.renderer, self.explorer

    @cached_property
    def renderer(self) -> EvidenceRenderer:
        """The renderer of case reports. It imports torch, so it is created on first use."""
        from training.reports.evidence import EvidenceRenderer

        return EvidenceRenderer(self.model, self.model_digest)

    @cached_property
    def explorer(self) -> PatternExplorer:
        """The renderer of adjustable patterns, which also imports torch."""
        from training.serving.explorer import PatternExplorer

        return PatternExplorer(self.calibration.references, self.model.input_spec.is_waveform)


def _get_service(request: Request) -> ModelService:
    return request.app.state.service


Service = Annotated[ModelService, Depends(_get_service)]
