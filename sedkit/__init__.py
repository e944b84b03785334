"""Learn what sound happens when from clip tags, counts or the order of events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sedkit.core.errors import InputError
from sedkit.core.events import Event

if TYPE_CHECKING:
    from pathlib import Path

    from sedkit.inference.detector import Detector

__all__ = ["Event", "InputError", "load"]


def load(path: str | Path, device: str | None = None) -> Detector:
    """Open a model file. `device` is a torch device; the default is CUDA when there is one."""
    from sedkit.inference.detector import Detector  # torch is slow to import, and scoring needs none

    return Detector.load(path, device)
