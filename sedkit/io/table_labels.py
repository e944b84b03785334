"""The labels that a table gives its clips, at the strongest level that it allows."""

from collections.abc import Collection, Iterable, Sequence

from sedkit.core.errors import listed, suggestion
from sedkit.core.labels import Labels
from sedkit.core.tokens import sequence_fault, split_token
from sedkit.io.event_tables import events_in
from sedkit.io.label_findings import report_notes
from sedkit.io.table_columns import MISSING, is_number
from sedkit.io.table_kinds import class_columns, holds_words, kind_of, label_columns
from sedkit.io.table_marks import UNCOUNTED, Marks, holds_counts, matrix_marks, pair_marks
from sedkit.io.table_rows import Table, class_in
from sedkit.io.tag_cells import split_sequences, split_tags


def labels_in(table: Table, classes: Collection[str] | None = None) -> dict[str, Labels]:
    """With `classes`, any other label is an error, and names that hold commas or spaces stay whole."""
    kind, known = kind_of(table), set(classes or ())
    if kind == "names":
        return dict.fromkeys(table.column("name"), Labels())
    for row, tags in enumerate(tags_by_row(table, known) if classes is not None else ()):
        for tag in tags:
            if tag not in known:
                raise table.error(row, f"unknown class '{tag}'{suggestion(tag, known)}")
    if kind == "events":
        return {name: Labels.from_events(clip) for name, clip in events_in(table).items()}
    if kind == "sequence":
        return _sequences_in(table, known)
    return _counts_or_tags(table, known)


def tags_in(table: Table, classes: Collection[str] = ()) -> dict[str, set[str]]:
    """Each clip's tags, joined over its rows. `classes` helps to split them, and limits nothing."""
    tags: dict[str, set[str]] = {}
    for name, row in zip(table.column("name"), tags_by_row(table, classes), strict=True):
        tags.setdefault(name, set()).update(row)
    report_notes([table])
    return tags


def tags_by_row(table: Table, classes: Collection[str]) -> Sequence[Iterable[str]]:
    kind = kind_of(table)
    if kind == "names":
        return [()] * len(table.rows)
    if kind == "sequence":
        return [[split_token(token)[0] for token in row] for row in _tokens_by_row(table, classes)]
    if kind != "events":
        return _marks_by_row(table, classes)[0]
    onsets, labels = table.column("onset"), table.column("label")
    return [
        [label] if label and onset not in MISSING else [] for onset, label in zip(onsets, labels, strict=True)
    ]


def _tokens_by_row(table: Table, classes: Collection[str]) -> list[list[str]]:
    cells = table.column("label" if "label" in table.roles else "sequence")
    return split_sequences(cells, set(classes))


def _sequences_in(table: Table, classes: Collection[str]) -> dict[str, Labels]:
    labels, lines = {}, table.name_lines()
    for row, (name, tokens) in enumerate(
        zip(table.column("name"), _tokens_by_row(table, classes), strict=True)
    ):
        if name in labels:
            raise table.error(row, f"clip '{name}' already has a sequence, on line {lines[name]}")
        if fault := sequence_fault(tokens):
            raise table.error(row, fault)
        labels[name] = Labels.from_sequence(tokens)
    return labels


def _counts_or_tags(table: Table, classes: Collection[str]) -> dict[str, Labels]:
    """A clip has counts only if all its classes do."""
    rows, counted = _marks_by_row(table, classes)
    clips: dict[str, Marks] = {}
    for index, (name, row) in enumerate(zip(table.column("name"), rows, strict=True)):
        marks = clips.setdefault(name, {})
        for label, mark in row.items():
            if label in marks and UNCOUNTED not in (mark, marks[label]):
                raise table.error(index, f"clip '{name}' already has a count of '{label}'; give one total")
            marks[label] = UNCOUNTED if label in marks else mark
    return {
        name: Labels.from_counts(marks)
        if counted and UNCOUNTED not in marks.values()
        else Labels.from_tags(marks)
        for name, marks in clips.items()
    }


def _marks_by_row(table: Table, classes: Collection[str]) -> tuple[list[Marks], bool]:
    """And whether the table gives counts."""
    if kind_of(table) == "matrix":
        rows = matrix_marks(table)
        return rows, any(mark > 0 for row in rows for mark in row.values())
    columns = label_columns(table)
    cells = [class_in(row[column]) for row in table.rows for column in columns]
    split = (
        [[cell] if cell else [] for cell in cells] if table.whole_labels else split_tags(cells, set(classes))
    )
    starts = range(0, len(cells), len(columns))
    tags = [[tag for cell in split[start : start + len(columns)] for tag in cell] for start in starts]
    _note_doubts(table, tags, classes)
    return pair_marks(table, tags), holds_counts(table, tags)


def _note_doubts(table: Table, tags: Sequence[Sequence[str]], classes: Collection[str]) -> None:
    read = {*table.roles.values(), *label_columns(table)}
    unread = {
        table.header[column]: table.cells(column) for column in class_columns(table) if column not in read
    }
    numeric = [heading for heading, cells in unread.items() if any(map(is_number, cells))]
    if len(numeric) > 1:
        table.notes.append(
            f"read as tags, ignoring {listed(numeric)}; head columns of times 'onset' and 'offset'"
        )
    elif numeric and len(table.name_lines()) < len(table.rows):
        table.notes.append(f"read as tags, ignoring {numeric[0]}; it may be headed 'count' or 'present'")
    if "count" in table.roles and not holds_counts(table, tags):
        table.notes.append("read as tags, because a row with several classes has only one count")
    if holds_words(table, "sequence"):
        table.notes.append("read as tags; remove their column to have the sequences read")
    whole = sorted({tag for row in tags for tag in row if "," in tag and tag not in classes})
    if whole and not table.whole_labels:
        table.notes.append(f"read '{whole[0]}' as one class (names with commas: {len(whole)})")
