"""The table of a system's clip scores: a row for each clip and a column for each class."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sedkit.core.errors import InputError
from sedkit.io.event_tables import confidences_in, events_in
from sedkit.io.table_columns import heading_key, is_number
from sedkit.io.table_kinds import class_columns, holds_words, kind_of
from sedkit.io.table_labels import tags_by_row
from sedkit.io.table_marks import holds_ticks
from sedkit.io.table_rows import Table, class_in, format_rows, guarded

MOST_SCORES = 3 * 10**8


@dataclass(frozen=True, slots=True)
class TagScores:
    """`values` is (clips, classes), with -inf where the system gave no score."""

    names: list[str]
    classes: list[str]
    values: NDArray[np.float64]


def format_tag_scores(names: Sequence[str], classes: Sequence[str], scores: ArrayLike) -> str:
    """`scores` is (clips, classes). Each is written in full, because rounding makes ties that change AP."""
    rows = [[guarded(name), *map(str, row)] for name, row in zip(names, np.asarray(scores), strict=True)]
    return format_rows([["filename", *map(guarded, classes)], *rows])


def no_scores(path: Path, clips: int, classes: int) -> NDArray[np.float64]:
    """A (clips, classes) array of -inf. Read from the wrong column, labels give each clip its own class."""
    if clips * classes > MOST_SCORES:
        cause = (
            f"{clips} clips by {classes} classes is more than the {MOST_SCORES:,} scores that sedkit takes"
        )
        raise InputError.at(path, None, cause)
    return np.full((clips, classes), -np.inf)


def score_classes(table: Table) -> list[str]:
    """The classes that head a table of scores; none if it is a table of labels."""
    if "label" in table.roles:  # a class may itself be called `Tag` or `Event`
        headed_as_labels = not table.header or "label" in heading_key(table.header[table.roles["label"]])
        if headed_as_labels or not table.rows or not all(map(is_number, table.column("label"))):
            return []
    elif holds_words(table, "sequence") or holds_ticks(table):
        return []
    return [class_in(table.header[column]) for column in _score_columns(table)]


def _score_columns(table: Table) -> list[int]:
    columns = class_columns(table)
    return [column for column in columns if not table.is_remark(column)] or columns


def tag_scores_in(table: Table, classes: Collection[str] = ()) -> TagScores:
    """From a table of scores, or one of tags or events, where a class scores its highest confidence.

    `classes` helps to split tags that hold commas, and restores the case of re-cased headings.
    """
    names, lines = table.column("name"), table.name_lines()
    if headed := score_classes(table):
        folded = {label.casefold(): label for label in sorted(set(classes) - set(headed))}
        headed = [label if label in classes else folded.get(label.casefold(), label) for label in headed]
        if len(set(headed)) < len(headed):
            repeated = Counter(headed).most_common(1)[0][0]
            raise InputError.at(table.path, table.header_line, f"two columns are headed '{repeated}'")
        for row, name in enumerate(names):
            if lines[name] != table.lines[row]:
                raise table.error(row, f"clip '{name}' already has scores, on line {lines[name]}")
        return TagScores(names, headed, np.array(table.numbers(_score_columns(table), range(len(names)))).T)

    if kind_of(table) == "events":
        events_in(table)  # refuses broken rows
    tags = tags_by_row(table, classes)
    clips = {name: index for index, name in enumerate(lines)}
    found = {tag: index for index, tag in enumerate(sorted({tag for row in tags for tag in row}))}
    values = no_scores(table.path, len(clips), len(found))
    for name, row_tags, confidence in zip(names, tags, confidences_in(table, range(len(names))), strict=True):
        for tag in row_tags:
            values[clips[name], found[tag]] = max(values[clips[name], found[tag]], confidence)
    return TagScores(list(clips), list(found), values)
