"""The table that every kind of label file is read into, and cells that stay text in a spreadsheet."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.io.table_columns import MISSING, is_number, roles_from_header, ungrouped

HEADER = ("filename", "onset", "offset", "event_label", "confidence")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
# A spreadsheet runs such a cell as a formula, and `# ` starts a comment. An apostrophe keeps it text.
_NEEDS_GUARD = re.compile(r"'*([-=+@\t\r]|#( |$))")


class NotLabels(InputError):
    """The file is no label file at all, as opposed to a broken one. In a folder, it is passed over."""


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` have one width, and `lines` holds the line that each starts on. `header` is empty if absent.

    `roles` gives the columns of `name`, and of whichever other roles of `HEADINGS` the table has.
    With `whole_labels`, a cell holds one class, whatever its commas. `notes` are warnings not yet given.
    """

    path: Path
    delimiter: str
    header: list[str]
    header_line: int
    roles: dict[str, int]
    rows: list[list[str]]
    lines: list[int]
    whole_labels: bool = False
    notes: list[str] = field(default_factory=list)
    _columns: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    def column(self, role: str) -> list[str]:
        """The column's text. The list is shared between calls."""
        if role not in self._columns:
            cells = list(map(itemgetter(self.roles[role]), self.rows))
            text, clean = "".join(cells), unguarded if role == "name" else class_in
            self._columns[role] = cells if text.isascii() and "'" not in text else list(map(clean, cells))
        return self._columns[role]

    def cells(self, column: int) -> list[str]:
        """Those of the column's cells that are not empty."""
        return [row[column] for row in self.rows if row[column] not in MISSING]

    def is_remark(self, column: int) -> bool:
        """Among scores, a column of words and no number. One of NaN is a fault to report."""
        cells = (row[column] for row in self.rows)
        numeric = any(is_number(cell) or cell.lstrip("-").casefold() in ("nan", "inf") for cell in cells)
        return not numeric and bool(self.cells(column))

    def error(self, row: int, cause: str) -> InputError:
        return InputError.at(self.path, self.lines[row], cause)

    def name_lines(self) -> dict[str, int]:
        """Each clip's first line, in the table's order."""
        lines: dict[str, int] = {}
        for name, line in zip(self.column("name"), self.lines, strict=True):
            lines.setdefault(name, line)
        return lines

    def numbers(self, columns: Sequence[int], rows: Sequence[int]) -> list[list[float]]:
        """Finite numbers, a list for each column, written all with decimal points or all with commas."""
        try:
            chosen = [self.rows[row] for row in rows]
            values = [list(map(float, map(itemgetter(column), chosen))) for column in columns]
            if all(math.isfinite(sum(column)) for column in values):
                return values
        except ValueError:
            pass
        cells = [ungrouped(self.rows[row][column]) for row in rows for column in columns]
        # `1,234` is a fraction only where semicolons or other numbers show that commas are decimal.
        commas = self.delimiter == ";" or any(
            "," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells
        )
        commas = commas and not any("." in cell for cell in cells)
        by_row = [[self._number(row, column, commas) for column in columns] for row in rows]
        return [list(column) for column in zip(*by_row, strict=True)]

    def _number(self, row: int, column: int, decimal_commas: bool) -> float:
        cell = self.rows[row][column]
        role = next((role for role, index in self.roles.items() if index == column), "")
        what, digits = self.header[column] if self.header else role, ungrouped(cell)
        if not cell:
            raise self.error(row, f"{what} is empty")
        if not is_number(cell) or not math.isfinite(value := float(digits.replace(",", "."))):
            advice = "; give times in seconds" if role in ("onset", "offset", "duration") else ""
            if row == 0 and not self.header:
                advice += "; if this row is a header, name the first column 'filename'"
            raise self.error(row, f"{what} '{cell}' is not a plain number{advice}")
        if "," in digits and not decimal_commas:
            cause = f"{what} '{cell}' has a comma that may not be decimal; write all numbers like 1234.5"
            raise self.error(row, cause)
        return value


def table_of(
    path: str | Path,
    header: Sequence[str],
    rows: Iterable[tuple[int, Sequence[str]]],
    notes: Iterable[str] = (),
) -> Table:
    """A table of what another format holds. Each row comes with its line there, or 0, and has one class."""
    numbered = list(rows)
    cells, lines = [list(row) for _, row in numbered], [line for line, _ in numbered]
    return Table(
        Path(path), "\t", list(header), 0, roles_from_header(header), cells, lines, True, list(notes)
    )


def timed_table(
    path: str | Path, events: Iterable[tuple[int, str, Event | None]], notes: Iterable[str] = ()
) -> Table:
    """From each event's line and clip. None lists a clip that may have no events."""

    def cells(event: Event | None) -> Sequence[str]:
        if event is None:
            return "", "", "", ""
        return str(event.onset), str(event.offset), guarded(event.label), str(event.confidence)

    return table_of(path, HEADER, ((line, [guarded(name), *cells(it)]) for line, name, it in events), notes)


def format_rows(rows: Iterable[Sequence[str]]) -> str:
    """Tab-separated lines. Pass users' text through `guarded` first."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _NEEDS_GUARD.match(cell) else cell


def class_in(cell: str) -> str:
    """Accents are composed, as they are in a data directory."""
    return unicodedata.normalize("NFC", unguarded(cell))
