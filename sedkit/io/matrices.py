"""Kaldi's binary matrices, read by position. kaldiio's reader is avoided: it unpickles what it is told to."""

from __future__ import annotations

import os
import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

LONGEST_HEADER = 22
# Plain matrices give their shape; compressed ones give the least value and the range first.
SHAPE, SCALE_AND_SHAPE = struct.Struct("<xixi"), struct.Struct("<ffii")
ELEMENTS: dict[bytes, np.dtype] = {
    b"FM": np.dtype("<f4"),
    b"DM": np.dtype("<f8"),
    b"CM": np.dtype("u1"),
    b"CM2": np.dtype("<u2"),
    b"CM3": np.dtype("u1"),
}
# In a `CM` matrix, each column stores four quantiles, and these bytes stand for them.
QUANTILE_CODES = (0, 64, 192, 255)


class MatrixError(ValueError):
    """The bytes are not a whole matrix."""


@dataclass(frozen=True, slots=True)
class StoredMatrix:
    """A matrix in an open file, whose values start at byte `body`."""

    descriptor: int
    kind: bytes
    body: int
    rows: int
    columns: int
    least: float = 0.0
    span: float = 0.0

    @classmethod
    def at(cls, descriptor: int, offset: int) -> StoredMatrix:
        header = os.pread(descriptor, LONGEST_HEADER, offset)
        if header.lstrip().startswith(b"["):
            raise MatrixError("is in text form; convert the archive with Kaldi's copy-feats")
        kind, _, rest = header[2:].partition(b" ")
        if not header.startswith(b"\0B") or kind not in ELEMENTS:
            raise MatrixError("is not a Kaldi matrix")
        fields = SCALE_AND_SHAPE if kind.startswith(b"C") else SHAPE
        if len(rest) < fields.size:
            raise MatrixError("is cut off")
        *scale, rows, columns = fields.unpack_from(rest)
        if rows and not columns:  # billions of empty rows would take no bytes
            raise MatrixError("has rows but no columns")
        body = offset + len(header) - len(rest) + fields.size
        size = rows * columns * ELEMENTS[kind].itemsize + (8 * columns if kind == b"CM" else 0)
        if min(rows, columns) < 0 or body + size > os.fstat(descriptor).st_size:
            raise MatrixError("is cut off")
        return cls(descriptor, kind, body, rows, columns, *scale)

    def read(self, start: int, stop: int | None) -> Matrix:
        """The rows that `[start:stop]` selects. No others are read."""
        wanted = range(self.rows)[start:stop]
        values = np.empty((len(wanted), self.columns), ELEMENTS[self.kind])
        if not values.size:
            return values.astype(np.float32)
        if self.kind == b"CM":
            return self._read_by_column(wanted)
        self._fill(values, wanted.start * values.strides[0])
        return self._expand(values) if values.dtype.kind == "u" else values.astype(np.float32, copy=False)

    def _read_by_column(self, wanted: range) -> Matrix:
        quantiles = np.empty((self.columns, len(QUANTILE_CODES)), "<u2")
        self._fill(quantiles, 0)
        codes = np.empty((self.columns, len(wanted)), np.uint8)
        if len(wanted) == self.rows:
            self._fill(codes, quantiles.nbytes)
        else:
            for index, column in enumerate(codes):
                self._fill(column, quantiles.nbytes + index * self.rows + wanted.start)
        tables = (self._expand(quantiles) @ _BETWEEN_QUANTILES).astype(np.float32)
        return np.ascontiguousarray(tables[np.arange(self.columns), codes.T])

    def _expand(self, codes: NDArray) -> Matrix:
        return codes * np.float32(self.span / np.iinfo(codes.dtype).max) + np.float32(self.least)

    def _fill(self, values: NDArray, skip: int) -> None:
        empty, position = values.data.cast("B"), self.body + skip
        while empty:  # one call reads 2 GB at most
            count = os.preadv(self.descriptor, [empty], position)
            if not count:
                raise MatrixError("is cut off")
            empty, position = empty[count:], position + count


_BETWEEN_QUANTILES = np.array([np.interp(np.arange(256), QUANTILE_CODES, unit) for unit in np.eye(4)])
