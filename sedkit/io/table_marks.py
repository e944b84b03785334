"""Cells that say whether a class occurs, or how often: in a column for each class, or beside its name."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from sedkit.core.errors import InputError, listed
from sedkit.io.table_columns import MISSING, heading_key, is_number, ungrouped
from sedkit.io.table_kinds import class_columns
from sedkit.io.table_rows import Table, class_in

UNCOUNTED = -1  # present, but not said how often
Marks = dict[str, int]

_YES = frozenset(["x", "×", "✓", "✔", "+", "y", "yes", "true", "present", "p"])
_NO = frozenset(["-", "–", "—", "n", "no", "false", "absent"])
# `1.000` is left out, as it may be a thousand.
_COUNT = re.compile(r"\d{1,6}([.,](?!000$)0+)?|\d([.,]\d+)?[eE]\+0?[0-5]")
_ROUGH_COUNT = re.compile(r"[>≥~] ?\d+|\d+ ?\+")
# Headings that describe a recording. Under any other, whole numbers are a class's counts.
_ABOUT = re.compile(
    "(site|location|station|plot|point|transect|recorder|device|observer|annotator|visit|survey|recording|file"
    "|row|)(id|name|no|nr|number|code|)|date|time|datetime|year|month|week|day|hour|minute|duration|length"
    "|lat|latitude|lon|long|longitude|elevation|altitude|temp|temperature|habitat|weather|quality|notes?"
    "|comments?|remarks?|total|sum|richness|nspecies|fold|split|set|channels?|samplerate|checked|verified"
)


@lru_cache(maxsize=1024)
def mark_in(cell: str) -> int | None:
    """A count, with 0 for absent or empty, or `UNCOUNTED`. None if the cell is no mark."""
    if _COUNT.fullmatch(digits := ungrouped(cell)):
        count = float(digits.replace(",", "."))
        return int(count) if count.is_integer() else None
    if cell in MISSING or cell.casefold() in _NO:
        return 0
    return UNCOUNTED if cell.casefold() in _YES or _ROUGH_COUNT.fullmatch(cell) else None


def holds_ticks(table: Table) -> bool:
    """Whether a matrix holds marks that cannot be scores, such as `x` or blanks among whole numbers."""
    columns = _marked_columns(table)
    if any(mark_in(row[column]) is None for row in table.rows for column in columns):
        return False
    return any(not is_number(row[column]) for row in table.rows for column in columns)


def matrix_marks(table: Table) -> list[Marks]:
    """The classes present in each row. Where no number is above 1, a 1 says only that."""
    marked = _marked_columns(table)
    columns = {class_in(table.header[column]): column for column in marked or class_columns(table)}
    if len(columns) < len(marked):
        repeated = Counter(table.header[column] for column in marked).most_common(1)[0][0]
        raise InputError.at(table.path, table.header_line, f"two columns are headed '{repeated}'")
    if ignored := sorted(set(class_columns(table)) - set(columns.values())):
        table.notes.append(f"not read as classes: {listed([table.header[column] for column in ignored])}")
    rows: list[Marks] = []
    for index, row in enumerate(table.rows):
        rows.append({})
        for label, column in columns.items():
            if (mark := mark_in(row[column])) is None:
                found = f"'{label}' holds '{row[column]}', not a class's 0, 1, x or count"
                raise table.error(index, f"no column is headed event_labels, and {found}")
            if mark:
                rows[-1][label] = mark
    if counted := sorted({label for row in rows for label, mark in row.items() if mark > 1}):
        table.notes.append(f"read as counts, as there are numbers above 1 under {listed(counted)}")
        return rows
    return [dict.fromkeys(row, UNCOUNTED) for row in rows]


def holds_counts(table: Table, tags: Sequence[Sequence[str]]) -> bool:
    """Whether each row has one class and its count."""
    return "count" in table.roles and all(len(row) <= 1 for row in tags)


def pair_marks(table: Table, tags: Sequence[Sequence[str]]) -> list[Marks]:
    """Each row's `tags` with their count, leaving out those that a 0 or a `no` beside them denies."""
    counted = holds_counts(table, tags)
    given = _column_marks(table, "count") if "count" in table.roles else [None] * len(tags)
    for row, mark in enumerate(given):
        if mark and not tags[row]:
            raise table.error(row, "the row has a count but no class")
    marks = [UNCOUNTED if mark is None or (mark and not counted) else mark for mark in given]
    if "presence" in table.roles:
        present = _column_marks(table, "presence")
        for row, mark in enumerate(present if 0 in present else ()):
            if mark is None and tags[row]:
                raise table.error(row, f"'{table.header[table.roles['presence']]}' is empty; write 0 or 1")
        blank = 0 if set(present) <= {None, 1, UNCOUNTED} else 1  # among ticks, a blank is a no
        marks = [mark * bool(blank if it is None else it) for mark, it in zip(marks, present, strict=True)]
    return [dict.fromkeys(row if mark else (), mark) for row, mark in zip(tags, marks, strict=True)]


def _column_marks(table: Table, role: str) -> list[int | None]:
    """None stands for an empty cell."""
    for row, cell in enumerate(table.column(role)):
        if mark_in(cell) is None:
            heading = table.header[table.roles[role]]
            raise table.error(row, f"{heading} '{cell}' is not a whole number under a million, a yes or a no")
    return [None if cell in MISSING else mark_in(cell) for cell in table.column(role)]


def _marked_columns(table: Table) -> list[int]:
    """Leaves out what describes the recording: by its heading, or because it holds no mark or number."""

    def is_class(column: int) -> bool:
        cells = table.cells(column)
        return not cells or any(mark_in(cell) is not None or is_number(cell) for cell in cells)

    keys = [heading_key(heading) for heading in table.header]
    return [c for c in class_columns(table) if not (keys[c] and _ABOUT.fullmatch(keys[c])) and is_class(c)]
