"""Names that keep recordings apart, in a table of detections or as files of their own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.io.audio import find_audio


def named_audio(inputs: Iterable[Path]) -> dict[Path, str]:
    """Each file once, called by its own name, or by its path where two share a name."""
    files: dict[str, Path] = {}
    for given in inputs:
        found = find_audio(given, list_closed=True) if given.is_dir() else [given]
        if not found:
            raise InputError.at(given, None, "this folder holds no audio files")
        real = {folder: os.path.realpath(folder) for folder in {path.parent for path in found}}
        for path in found:
            files.setdefault(f"{real[path.parent]}/{path.name}", path)
    uses = Counter(path.name for path in files.values())
    return {path: _text(path.name if uses[path.name] == 1 else path) for path in files.values()}


def label_paths(audio: Collection[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """A file in `folder` for each recording, in subfolders as the recordings are.

    `a.wav` gets `a` and the suffix. Beside `a.flac` it keeps its `.wav`, and beside `A.wav` gains a `_`.
    """
    places = {path: Path(os.path.realpath(path.parent), path.name) for path in audio}
    root = os.path.commonpath([place.parent for place in places.values()])
    uses = Counter(_folded(place.parent / place.stem) for place in places.values())
    targets: dict[Path, Path] = {}
    taken: set[str] = set()
    for path, place in places.items():
        stem = place.stem if uses[_folded(place.parent / place.stem)] == 1 else place.name
        while _folded(place.parent / stem) in taken:
            stem += "_"
        taken.add(_folded(place.parent / stem))
        target = targets[path] = folder / place.parent.relative_to(root) / (stem + suffix)
        if os.path.lexists(target) and target.parent.resolve() == place.parent:
            cause = "this may hold labels of your own, so it is not replaced; give -o another folder"
            raise InputError.at(target, None, cause)
    return targets


def _text(name: str | Path) -> str:
    """A file's name may be bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _folded(path: Path) -> str:
    """As macOS and Windows compare names."""
    return unicodedata.normalize("NFC", str(path)).casefold()
