"""sclite's alignment of plain token sequences, many at a time.

It is written in numpy, because loading numba takes longer than aligning a test set does.
An alignment is a string of edits: C(orrect), S(ubstitution), D(eletion) and I(nsertion). Among equally
cheap ones, walking back from the end, sclite prefers to pair two tokens, then to insert, then to delete.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np

GAP_COST, SUBSTITUTION_COST = 3, 4
# The tables hold what pairing saves over deleting and inserting everything, so that a gap adds nothing.
MATCH_GAIN, SUBSTITUTION_GAIN = np.int32(2 * GAP_COST), np.int32(2 * GAP_COST - SUBSTITUTION_COST)
TABLE_CELLS = 1 << 21

Pair = tuple[Sequence[str], Sequence[str]]


def align_plain(pairs: Sequence[Pair]) -> list[str]:
    """The edits that turn each reference into its hypothesis."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    edits = [""] * len(pairs)
    for batch in _batches(pairs):
        reference, hypothesis = (_table([pairs[index][side] for index in batch], numbers) for side in (0, 1))
        for index, found in zip(batch, _align_batch(*reference, *hypothesis), strict=True):
            edits[index] = found
    return edits


def _batches(pairs: Sequence[Pair]) -> Iterator[list[int]]:
    """Pairs of like length, as many as fit one table."""
    sizes = [max(map(len, pair)) + 1 for pair in pairs]
    batch: list[int] = []
    for index in sorted(range(len(pairs)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[index] ** 2 > TABLE_CELLS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _table(sequences: list[Sequence[str]], numbers: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """The tokens as (1 + longest, batch) numbers, starting in row 1, and the lengths."""
    lengths = np.array([len(tokens) for tokens in sequences])
    table = np.zeros((lengths.max() + 1, len(sequences)), np.int32)
    inside = np.arange(lengths.max()) < lengths[:, None]
    table[1:].T[inside] = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sequences)), np.int32)
    return table, lengths


def _gains(first_row: np.ndarray, reference: np.ndarray, hypothesis: np.ndarray) -> np.ndarray:
    """`first_row` and one more for each reference token: (rows, 1 + hypothesis tokens, batch)."""
    gains = np.zeros((len(reference) + 1, *first_row.shape), np.int32)
    gains[0] = first_row
    for above, row, tokens in zip(gains, gains[1:], reference, strict=False):
        paired = (hypothesis[1:] == tokens) * (MATCH_GAIN - SUBSTITUTION_GAIN) + SUBSTITUTION_GAIN
        np.maximum(above[:-1] + paired, above[1:], out=row[1:])
        np.maximum.accumulate(row, axis=0, out=row)
    return gains


def _align_batch(
    reference: np.ndarray, rows: np.ndarray, hypothesis: np.ndarray, columns: np.ndarray
) -> list[str]:
    """`rows` and `columns` come as the lengths, and walk back to zero."""
    # A table too large to keep is made twice, a block of rows at a time.
    block = max(TABLE_CELLS // hypothesis.size, math.isqrt(len(reference)))
    starts = range(0, len(reference) - 1, block)
    first_rows = [np.zeros(hypothesis.shape, np.int32)]
    for start in starts[:-1]:
        first_rows.append(_gains(first_rows[-1], reference[start + 1 :][:block], hypothesis)[-1].copy())

    backwards = np.zeros((len(rows), len(reference) + len(hypothesis)), np.uint8)
    step = 0
    for start in reversed(starts):
        gains = _gains(first_rows.pop(), reference[start + 1 :][:block], hypothesis)
        while (live := np.flatnonzero((rows > start) & (columns > 0))).size:
            row, column = rows[live], columns[live]
            here, equal = gains[row - start, column, live], reference[row, live] == hypothesis[column, live]
            gain = np.where(equal, MATCH_GAIN, SUBSTITUTION_GAIN)
            paired = here == gains[row - start - 1, column - 1, live] + gain
            inserted = ~paired & (here == gains[row - start, column - 1, live])
            backwards[live, step] = np.frombuffer(b"DISC", np.uint8)[inserted + paired * (2 + equal)]
            rows[live], columns[live] = row - ~inserted, column - (paired | inserted)
            step += 1
    return [
        "D" * row + "I" * column + edits.tobytes().replace(b"\0", b"")[::-1].decode()
        for row, column, edits in zip(rows.tolist(), columns.tolist(), backwards, strict=True)
    ]
