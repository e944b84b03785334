"""Writing a matrix that is too long to hold."""

import os
from collections.abc import Iterable

import numpy as np

from sedkit.core.errors import InputError
from sedkit.io.archives import ArchiveWriter
from sedkit.io.matrices import Matrix

KIND = b"\0BFM "


class BlockWriter(ArchiveWriter):
    def __enter__(self) -> "BlockWriter":
        super().__enter__()
        return self

    def write_blocks(self, key: str, blocks: Iterable[Matrix]) -> int:
        """The bytes and offset that `write` gives for the joined blocks."""
        filled = (block for block in blocks if len(block))
        first = next(filled, np.empty((0, 0), np.float32))
        offset, rows = self.write(key, first), len(first)
        for block in filled:
            if not np.isfinite(block).all():
                raise InputError.at(self.path, None, f"'{key}' has values that are NaN or infinite")
            self._stream.write(np.ascontiguousarray(block, "<f4").data)
            rows += len(block)
        if rows > len(first):
            self._stream.seek(offset + len(KIND) + 1)  # each number follows a byte that gives its size
            self._stream.write(rows.to_bytes(4, "little"))
            self._stream.seek(0, os.SEEK_END)
        return offset
