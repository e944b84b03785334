"""Tables with a row for a clip or an event, as programs, spreadsheets and people write them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.io.clip_names import AUDIO_EXTENSION, is_audio_name
from sedkit.io.files import read_text
from sedkit.io.table_columns import is_number, roles_from_cells, roles_from_header, ungrouped

DELIMITERS = "\t;,| "
HEADER_SEARCH_LINES = 30
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
# A spreadsheet runs such a cell as a formula, and `# ` starts a comment. An apostrophe keeps it text.
_NEEDS_GUARD = re.compile(r"'*([-=+@\t\r]|#( |$))")


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` have one width, and `lines` holds the line that each starts on. `header` is empty if absent.

    `roles` gives the columns of `name`, and of whichever other roles of `HEADINGS` the table has.
    """

    path: Path
    delimiter: str
    header: list[str]
    header_line: int
    roles: dict[str, int]
    rows: list[list[str]]
    lines: list[int]
    _columns: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    def column(self, role: str) -> list[str]:
        """The column's text. The list is shared between calls."""
        if role not in self._columns:
            cells = list(map(itemgetter(self.roles[role]), self.rows))
            self._columns[role] = list(map(unguarded, cells)) if "'" in "".join(cells) else cells
        return self._columns[role]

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


def read_table(path: str | Path) -> Table:
    """Titles above the header, blank rows, comments and repeats of the header are left out."""
    text = read_text(path)
    if "\0" in text:
        raise InputError.at(path, None, "this is not a text table; save it as CSV or tab-separated text")
    top = text.split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]
    header_line, delimiter, header = _find_header(top) or (0, _guess_delimiter(text), [])
    lines, rows = [], []
    for line, row in _split(path, text, delimiter, header_line):
        if any(row) and row != header and row[0][:2] not in ("#", "# "):
            lines.append(line)
            rows.append(row)
    width = len(header) or max(map(len, rows), default=1)
    for row in rows:
        row += [""] * (width - len(row))
    roles = roles_from_header(header) if header else roles_from_cells(rows)
    if roles is None:
        cause = (
            "cannot tell what the columns hold; add a header such as: filename, onset, offset, event_label"
        )
        raise InputError.at(path, lines[0], cause)
    for column in roles.values():
        if header and header.count(header[column]) > 1:
            raise InputError.at(path, header_line, f"two columns are headed '{header[column]}'")
    table = Table(Path(path), delimiter, header, header_line, roles, rows, lines)
    _fit_rows(table)
    _check_names(table)
    return table


def format_rows(rows: Iterable[Sequence[str]]) -> str:
    """Tab-separated lines. Pass users' text through `guarded` first."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _NEEDS_GUARD.match(cell) else cell


def _split(path: str | Path, text: str, delimiter: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after the first `skip` lines, each with the line that it starts on."""
    lines = (line.strip(" ") + "\n" for line in text.split("\n")[skip:])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = skip + 1
    try:
        for row in reader:
            yield start, list(map(str.strip, row))
            start = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError.at(
            path, start, f"a quotation mark is out of place or never closed ({error})"
        ) from None


def _find_header(top: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The line, delimiter and cells of the row above the data that names the most roles."""
    best, most = None, 0
    for line, text in enumerate(top, 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([text.strip(" ")[:100_000]], delimiter=delimiter, skipinitialspace=True))
            cells = [cell.strip() for cell in cells]
            roles = roles_from_header(cells)
            if delimiter == " " and len(roles) < max(len(cells), 2):
                continue  # the words of a title
            filled = [cell for cell in cells if cell]
            numbers = sum(map(is_number, filled[1:])) > 1 and roles.get("name") != 0
            is_data = numbers or any(map(is_audio_name, filled))
            if is_data and len(filled) > 1:
                return best
            if not is_data and "name" in roles and len(roles) > most:
                best, most = (line, delimiter, cells), len(roles)
    return best


def _guess_delimiter(text: str) -> str:
    """For a table with no header. File names and labels may hold any delimiter but a tab."""
    if "\t" in text:
        return "\t"
    if after_name := re.search(AUDIO_EXTENSION + r'"? *([;,|]| (?=\S))', text, re.IGNORECASE):
        return after_name[1]
    if re.search(r"^[^\s;,]+ +[\d.]+ +[\d.]+ +\S", text, re.MULTILINE):
        return " "
    if is_audio_name(text.rstrip().rstrip('"')) and not re.match(r"\d+[;,]|.*[;,]\d+\.\d+[;,]", text):
        return "\t"  # nothing but names
    return next((delimiter for delimiter in ";,|" if delimiter in text), "\t")


def _fit_rows(table: Table) -> None:
    """Tags may spill over into further cells. Any other cell beyond the header is an error."""
    label = table.roles.get("label")
    width = len(table.header) or 2
    spills = label is not None and label + 1 == width and "onset" not in table.roles
    for index, row in enumerate(table.rows if table.header or spills else ()):
        if any(row[width:]):
            if label is None or not spills:
                cause = (
                    f"{len(row)} cells, but the header has {width}; quote text that holds {table.delimiter!r}"
                )
                raise table.error(index, cause)
            row[label:] = [",".join(row[label:])]


def _check_names(table: Table) -> None:
    names = table.column("name")
    if "" in names:
        raise table.error(names.index(""), "the file name is empty")
    # A title or a total would pass for a clip with no events.
    for row in (0, -1) if len(names) > 2 else ():
        if not is_audio_name(names[row]) and all(map(is_audio_name, names[1:-1])):
            advice = "remove it" if row or table.header else "remove it, or head the names' column 'filename'"
            raise table.error(row, f"'{names[row]}' is not an audio file's name like the others; {advice}")
