"""Files in groups that run together, and a journal of the groups that are done.

The last bits of a score depend on what shares its batch. So groups depend on the files alone, and are
run, and resumed, only whole: then neither the number of jobs nor a kill shows in the output.
"""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Lock
from typing import IO, NamedTuple

from sedkit.core.events import Event
from sedkit.io.files import value_digest

MOST_BYTES = 1 << 23
MOST_FILES = 64


class Detection(NamedTuple):
    """What became of one file. If it could not be read, `events` is None and `error` says why."""

    path: Path
    events: list[Event] | None
    duration: float = 0.0
    rate: int = 0
    error: str | None = None


def groups_of(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """Some names always end a group, so that a file added later moves only the groups near it."""
    group: list[Path] = []
    size = 0
    for path in paths:
        group.append(path)
        size += size_and_times(path)[0]
        if size >= MOST_BYTES or len(group) == MOST_FILES or not zlib.crc32(bytes(path)) % MOST_FILES:
            yield group
            group, size = [], 0
    if group:
        yield group


def size_and_times(path: Path) -> tuple[int, int, int]:
    """A program can set the time of modification back, but not the time of change."""
    try:
        status = path.stat()
    except OSError:  # reading it will say why
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Journal:
    """One line for each group, in a file opened as `a+b`.

    `maker` is whatever the results depend on besides the audio, such as the model's digest.
    """

    def __init__(self, file: IO[bytes], maker: object) -> None:
        self.file, self.maker, self.lock = file, maker, Lock()
        self.offsets: dict[bytes, int] = {}
        offset = file.seek(0)
        for line in file:
            self.offsets[line.partition(b" ")[0]] = offset
            offset += len(line)
        file.write(b"\n")  # a kill may have cut the last line short
        self.files_recalled = 0

    def key(self, group: Sequence[Path]) -> bytes:
        """To be taken before the files are read, since they may change meanwhile."""
        files = [(path, os.path.realpath(path), size_and_times(path)) for path in group]
        return value_digest([self.maker, files]).encode()

    def recall(self, key: bytes, group: Sequence[Path]) -> list[Detection] | None:
        if key not in self.offsets:
            return None
        with self.lock:
            self.file.seek(self.offsets[key])
            line = self.file.readline()
        try:
            rows = json.loads(line.removeprefix(key))
        except ValueError:
            return None
        self.files_recalled += len(group)
        return [
            Detection(path, events and [Event(*event) for event in events], *rest)
            for path, (events, *rest) in zip(group, rows, strict=True)
        ]

    def record(self, key: bytes, detections: Sequence[Detection]) -> None:
        line = b"%s %s\n" % (key, json.dumps([detection[1:] for detection in detections]).encode())
        with self.lock:
            self.file.write(line)
            self.file.flush()
            self.offsets[key] = self.file.tell() - len(line)
