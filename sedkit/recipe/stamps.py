"""Stamps tie what a step wrote to the settings and inputs that it read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path, PurePath
from typing import Any

from pydantic import TypeAdapter

from sedkit.io.files import file_digest, write_json

CORPUS = "the corpus"  # an input only when a run looks at the corpus's files

VERSION = metadata.version("sedkit-audio")
# Raise a stage's number when the same settings and inputs come to give other files. It is then redone.
# A change to the features raises decoding's too. A trained model is never outdated by an upgrade.
REVISIONS = {1: 0, 2: 0, 4: 0, 5: 0}
REDONE_BY_EVERY_RELEASE = (4, 5)


@dataclass(frozen=True)
class Stamp:
    settings: dict[str, Any]  # by dotted name
    inputs: dict[str, str]  # digests, by what they are of
    outputs: dict[str, tuple[int, int, str]]  # size, time and digest of each file, by its path from the stamp
    provides: dict[str, str]  # digests that later steps take as their inputs
    outside: dict[str, list[int]]  # size and time of the files that stage 1 read from outside the corpus
    version: str = ""  # of the sedkit that wrote it
    revision: int = 0  # of that sedkit's way of doing the stage

    def __post_init__(self) -> None:
        # Outputs get deleted, and a stamp may have come in someone else's folder.
        if any(path.is_absolute() or ".." in path.parts for path in map(PurePath, self.outputs)):
            raise ValueError("an output lies outside the stamp's folder")

    @classmethod
    def read(cls, folder: Path, stage: int) -> Stamp | None:
        try:
            return STAMPS.validate_json(stamp_path(folder, stage).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, folder: Path, stage: int) -> None:
        made_by = {"version": VERSION, "revision": REVISIONS.get(stage, 0)}
        write_json(stamp_path(folder, stage), asdict(self) | made_by)

    def is_outdated(self, stage: int) -> bool:
        """Whether this sedkit may give other files than the one that wrote the stamp."""
        released = stage in REDONE_BY_EVERY_RELEASE and self.version != VERSION
        return released or self.revision != REVISIONS.get(stage, 0)

    def changes(self, folder: Path, settings: Mapping[str, Any], inputs: Mapping[str, str]) -> Iterator[str]:
        """Each reason why the outputs no longer follow from these settings and inputs."""
        for name in sorted(self.settings.keys() | settings.keys()):
            was, now = self.settings.get(name), settings.get(name)
            if was != now:
                yield f"{name} was {json.dumps(was)} and is now {json.dumps(now)}"
        yield from (f"{name} changed" for name in inputs if self.inputs.get(name) != inputs[name])
        for name, record in self.outside.items() if CORPUS in inputs else ():
            if size_and_time(Path(name)) != record:
                yield f"{name} changed"
        for name in self.outputs:
            if not self.holds(folder, name):
                yield f"{folder / name} {'was changed' if (folder / name).exists() else 'is gone'}"

    def holds(self, folder: Path, name: str) -> bool:
        """Whether the file is as the step wrote it. It is read only if its time has changed."""
        path = folder / name
        if name not in self.outputs or not path.is_file():
            return False
        size, time, digest = self.outputs[name]
        status = path.stat()
        return status.st_size == size and (status.st_mtime_ns == time or file_digest(path) == digest)


STAMPS = TypeAdapter(Stamp)


def stamp_path(folder: Path, stage: int) -> Path:
    return folder / f".stage{stage}.json"


def size_and_time(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else []


def file_record(path: Path) -> tuple[int, int, str]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, file_digest(path)


def dotted(name: str, value: Any) -> dict[str, Any]:
    """Nested settings under dotted names, as JSON will give them back."""
    if isinstance(value, dict):
        return {key: leaf for part in value for key, leaf in dotted(f"{name}.{part}", value[part]).items()}
    return {name: json.loads(json.dumps(value, default=str))}
