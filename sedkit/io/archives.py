"""Kaldi's ark and scp files of matrices."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sedkit.core.errors import InputError
from sedkit.io.files import locate, read_text, replacing, write_text
from sedkit.io.matrices import Matrix, MatrixError, StoredMatrix

BLOCK_ROWS = 1 << 13
BEFORE_ROWS = b"\0BFM \4"  # in the header of a float matrix
MOST_DIGITS = 18  # of an offset, which then fits in 64 bits


class ArchiveWriter:
    """Writes float32 matrices. The ark appears when the `with` block ends without an error."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._keys: set[str] = set()

    def __enter__(self) -> ArchiveWriter:
        with ExitStack() as stack:
            self._stream = stack.enter_context(stack.enter_context(replacing(self.path)).open("wb"))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    def write(self, key: str, matrix: ArrayLike) -> int:
        """Append a (rows, columns) matrix, and return the offset that an scp gives for it."""
        from kaldiio import save_mat

        values = np.ascontiguousarray(matrix, dtype=np.float32)
        if values.ndim != 2:
            raise ValueError(f"'{key}' has shape {values.shape}, not (rows, columns)")
        _check_key(key, self.path)
        if key in self._keys:
            raise InputError.at(self.path, None, f"'{key}' is written twice")
        self._check_finite(key, values)
        self._keys.add(key)
        self._stream.write(f"{key} ".encode())
        offset = self._stream.tell()
        save_mat(self._stream, values if values.size else values.reshape(0, 0))  # Kaldi's only empty shape
        return offset

    def write_blocks(self, key: str, blocks: Iterable[Matrix]) -> int:
        """The bytes and offset that `write` gives for the joined blocks, which are never held together."""
        filled = (block for block in blocks if len(block))
        first = next(filled, np.empty((0, 0), np.float32))
        offset, rows = self.write(key, first), len(first)
        for block in filled:
            self._check_finite(key, block)
            self._stream.write(np.ascontiguousarray(block, "<f4").data)
            rows += len(block)
        if rows > len(first):
            self._stream.seek(offset + len(BEFORE_ROWS))
            self._stream.write(rows.to_bytes(4, "little"))
            self._stream.seek(0, os.SEEK_END)
        return offset

    def _check_finite(self, key: str, values: Matrix) -> None:
        if not np.isfinite(values).all():
            raise InputError.at(self.path, None, f"'{key}' has values that are NaN or infinite")


def write_scp(path: str | Path, entries: Mapping[str, tuple[str | Path, int]]) -> None:
    """Write `{key: (ark, offset)}` in C order, with paths that hold from any working directory."""
    absolute = {ark: Path(ark).absolute() for ark in {ark for ark, _ in entries.values()}}
    for key in entries:
        _check_key(key, path)
    lines = (f"{key} {absolute[ark]}:{offset}\n" for key, (ark, offset) in sorted(entries.items()))
    write_text(Path(path), "".join(lines))


def read_scp(path: str | Path) -> dict[str, tuple[Path, int]]:
    """`{key: (ark, offset)}` in the file's order, with absolute paths."""
    located = functools.cache(functools.partial(locate, Path(path)))
    entries: dict[str, tuple[Path, int]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        key, *places = line.strip().split(None, 1)
        ark, _, offset = "".join(places).rpartition(":")
        if not (ark and offset.isdecimal()):
            ark, offset = "".join(places), "0"
        if not ark or "\0" in ark or len(offset) > MOST_DIGITS:
            raise InputError.at(path, number, "expected a key, then ARCHIVE:OFFSET")
        if ark.endswith(("|", "]")) or ark.startswith("|"):
            cause = "commands and ranges are not read from an scp; write the matrices out with copy-feats"
            raise InputError.at(path, number, cause)
        if key in entries:
            raise InputError.at(path, number, f"'{key}' is listed twice")
        entries[key] = located(ark), int(offset)
    return entries


class Archive(Mapping[str, Matrix]):
    """The matrices that an scp lists, read as float32 when asked for.

    It holds no open file, so processes and threads can share it. An ark has each key just before its matrix,
    which exposes a stale scp; turn `check_keys` off for an scp whose keys were renamed on purpose.
    """

    def __init__(self, scp: str | Path, check_keys: bool = True) -> None:
        self.scp = Path(scp)
        self.check_keys = check_keys
        self._entries = read_scp(scp)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> Matrix:
        return self.rows(key, 0, None)

    def shape(self, key: str) -> tuple[int, int]:
        with self._stored(key) as matrix:
            return matrix.rows, matrix.columns

    def rows(self, key: str, start: int, stop: int | None) -> Matrix:
        """`self[key][start:stop]`, without reading the rest."""
        with self._stored(key) as matrix:
            return matrix.read(start, stop)

    def blocks(self, key: str, start: int, stop: int) -> Iterator[Matrix]:
        """The same rows, some at a time."""
        return (self.rows(key, at, min(at + BLOCK_ROWS, stop)) for at in range(start, stop, BLOCK_ROWS))

    @contextmanager
    def _stored(self, key: str) -> Iterator[StoredMatrix]:
        ark, offset = self._entries[key]
        try:
            with open(ark, "rb", buffering=0, opener=_without_waiting) as stream:
                # Offset 0 is a file of one matrix, which has no key.
                if self.check_keys and offset and not _key_precedes(stream.fileno(), key, offset):
                    raise MatrixError("is not at that place: the scp is stale, or its keys were renamed")
                yield StoredMatrix.at(stream.fileno(), offset)
        except MatrixError as error:
            raise InputError.at(self.scp, None, f"'{key}' in {ark}:{offset} {error}") from None
        except OSError as error:
            raise InputError.at(self.scp, None, f"'{key}' in {ark}: {error.strerror}") from None


def _without_waiting(path: str, flags: int) -> int:
    """Opening a named pipe would wait for ever."""
    return os.open(path, flags | os.O_NONBLOCK)


def _key_precedes(descriptor: int, key: str, offset: int) -> bool:
    label = f"{key} ".encode()
    return offset >= len(label) and os.pread(descriptor, len(label), offset - len(label)) == label


def _check_key(key: str, path: str | Path) -> None:
    if key.split() != [key]:
        raise InputError.at(path, None, f"the key {key!r} is empty or has a space, which Kaldi would misread")
