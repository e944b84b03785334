"""sclite's alignment of transcripts that hold alternations or optional words.

Besides the edits of `edits.py` there are `d` and `i`: an optional word, of the reference or of the
hypothesis, that the other side lacks. Both count as correct.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from sedkit.core.transcripts import Alternation, OptionalWord, Transcript
from sedkit.scoring.edits import GAP_COST, SUBSTITUTION_COST

# sclite's costs. It sums them in single precision, whose rounding breaks ties, so we do too.
OPTIONAL_COST, NO_WORD_COST = 2, 0.001
WORTH_COMPILING = 100_000  # cells; fewer are filled before numba has loaded

Aligned = tuple[str, list[str], list[str]]  # the edits, and the words read on each side


class WordGraph:
    """Words as arcs, in reading order. Arc 0 is the start, and an empty word is `@`."""

    def __init__(self, transcript: Transcript, fold: Callable[[str], str]) -> None:
        self.words = [""]
        self.skip_costs: list[float] = [0]
        self.before: list[list[int]] = [[]]
        self.fold = fold
        self.before.append(self._add(transcript, [0]))  # one entry more: the arcs that can come last

    def _add(self, transcript: Transcript, ends: list[int]) -> list[int]:
        for item in transcript:
            if isinstance(item, Alternation):
                ends = [
                    end
                    for branch in item.branches
                    for end in (self._add(branch, ends) if branch else self._arc("", NO_WORD_COST, ends))
                ]
            elif isinstance(item, OptionalWord):
                ends = self._arc(item.word, OPTIONAL_COST, ends)
            else:
                ends = self._arc(item, GAP_COST, ends)
        return ends

    def _arc(self, word: str, skip_cost: float, before: list[int]) -> list[int]:
        self.words.append(self.fold(word))
        self.skip_costs.append(skip_cost)
        self.before.append(before)
        return [len(self.words) - 1]

    def arrays(self, numbers: dict[str, int]) -> tuple[np.ndarray, ...]:
        """Each arc's word number and cost of skipping; then `before` flattened, and its offsets."""
        return (
            np.array([numbers.setdefault(word, len(numbers)) for word in self.words]),
            np.array(self.skip_costs, np.float32),
            np.array([arc for arcs in self.before for arc in arcs]),
            np.cumsum([0, *map(len, self.before)]),
        )

    def read(self, arc: int, words: list[str]) -> None:
        optional = self.skip_costs[arc] == OPTIONAL_COST
        words.append(f"({self.words[arc]})" if optional else self.words[arc])

    def skip(self, arc: int, words: list[str], edit: str) -> str:
        if self.skip_costs[arc] == NO_WORD_COST:
            return ""
        self.read(arc, words)
        return edit.lower() if self.skip_costs[arc] == OPTIONAL_COST else edit


def align_graphs(pairs: Sequence[tuple[Transcript, Transcript]], fold: Callable[[str], str]) -> list[Aligned]:
    graphs = [(WordGraph(reference, fold), WordGraph(hypothesis, fold)) for reference, hypothesis in pairs]
    cells = sum(len(reference.words) * len(hypothesis.words) for reference, hypothesis in graphs)
    search = _compiled_search() if cells > WORTH_COMPILING else _search
    return [_align(reference, hypothesis, search) for reference, hypothesis in graphs]


def _align(reference: WordGraph, hypothesis: WordGraph, search: Callable[..., np.ndarray]) -> Aligned:
    numbers: dict[str, int] = {}
    origins = search(reference.arrays(numbers), hypothesis.arrays(numbers))
    edits: list[str] = []
    expected: list[str] = []
    given: list[str] = []
    row, column = divmod(int(origins[-1, -1]), origins.shape[1])
    while row or column:
        from_row, from_column = divmod(int(origins[row, column]), origins.shape[1])
        if from_row == row:
            edits.append(hypothesis.skip(column, given, "I"))
        elif from_column == column:
            edits.append(reference.skip(row, expected, "D"))
        else:
            reference.read(row, expected)
            hypothesis.read(column, given)
            edits.append("C" if reference.words[row] == hypothesis.words[column] else "S")
        row, column = from_row, from_column
    return "".join(edits[::-1]), expected[::-1], given[::-1]


def _search(reference: tuple[np.ndarray, ...], hypothesis: tuple[np.ndarray, ...]) -> np.ndarray:
    """For each pair of arcs, the flat index of the cell before it. The last cell names the best ending."""
    row_words, row_skips, row_before, row_offsets = reference
    column_words, column_skips, column_before, column_offsets = hypothesis
    rows, columns = len(row_words), len(column_words)
    width = columns + 1
    costs = np.zeros((rows + 1) * width, np.float32)
    origins = np.zeros((rows + 1) * width, np.int64)

    def cheapest(from_rows: np.ndarray, from_columns: np.ndarray) -> tuple[np.float32, int]:
        best, origin = np.float32(np.inf), 0
        for row in from_rows:
            for column in from_columns:
                if costs[row * width + column] < best:
                    best, origin = costs[row * width + column], row * width + column
        return best, origin

    itself = np.arange(max(rows, columns))
    for row in range(rows):
        above = row_before[row_offsets[row] : row_offsets[row + 1]]
        for column in range(0 if row else 1, columns):
            left = column_before[column_offsets[column] : column_offsets[column + 1]]
            best, origin = cheapest(above, left)
            is_no_word = row_words[row] == row_words[0]  # `@` pairs with nothing
            if is_no_word or row_words[row] != column_words[column]:
                best += np.float32(SUBSTITUTION_COST)
            cost, cell = cheapest(itself[row : row + 1], left)
            if cost + column_skips[column] < best:
                best, origin = cost + column_skips[column], cell
            cost, cell = cheapest(above, itself[column : column + 1])
            if cost + row_skips[row] < best:
                best, origin = cost + row_skips[row], cell
            costs[row * width + column], origins[row * width + column] = best, origin
    origins[-1] = cheapest(row_before[row_offsets[rows] :], column_before[column_offsets[columns] :])[1]
    return origins.reshape(-1, width)


@cache
def _compiled_search() -> Callable[..., np.ndarray]:
    import numba

    return numba.njit(cache=True)(_search)
