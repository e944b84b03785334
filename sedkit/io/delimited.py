"""Delimited text, as programs, spreadsheets and people write it."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sedkit.core.errors import InputError, listed
from sedkit.io.clip_names import AUDIO_EXTENSION, is_audio_name, recording_name
from sedkit.io.table_columns import (
    heading_key,
    is_number,
    is_raven,
    is_timed,
    roles_from_cells,
    roles_from_header,
    roles_in_table,
)
from sedkit.io.table_rows import NotLabels, Table, guarded

DELIMITERS = "\t;,| "
HEADER_SEARCH_LINES = 30
ASCII_SPACES = "".join(filter(str.isspace, map(chr, range(128))))
MOST_PADDING = 10**7  # cells; one long row above many short ones must not fill the memory


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def parse_table(path: str | Path, text: str) -> Table:
    """Titles above the header, blank rows, comments and repeats of the header are left out.

    A table with no column of names describes the recording that its file is named after, and gets one.
    """
    if "\0" in text:
        raise NotLabels.at(path, None, "this is not a text table; save it as CSV or tab-separated text")
    header_line, delimiter, header = _find_header(text) or (0, _guess_delimiter(text), [])
    # Raven and Audacity write quotation marks as they were typed.
    typed = is_raven(header) if header else bool(re.match(r"\s*[\d.,]+\t[\d.,]+\t", text))
    lines, rows = [], []
    for line, row in (_split_typed if typed else split_rows)(path, text, delimiter, header_line):
        if any(row) and row != header and row[0][:2] not in ("#", "# ", "\\"):  # `\\` starts frequencies
            lines.append(line)
            rows.append(row)
    if header and rows and _holds_units(rows[0]):
        del rows[0], lines[0]
    notes = []
    if rows[1:] and _holds_totals(rows[-1], rows[0]):
        notes.append(f"the row '{next(filter(None, rows.pop()))}' on line {lines.pop()} is left out")
    width = len(header) or max(map(len, rows), default=1)
    if width * len(rows) > len(text) + MOST_PADDING:
        widest = header_line or next(line for line, row in zip(lines, rows, strict=True) if len(row) == width)
        raise InputError.at(path, widest, f"this row has {width} cells, and most others have far fewer")
    for row in rows:
        if len(row) < width:
            row += [""] * (width - len(row))
    roles = roles_in_table(header, rows) if header else roles_from_cells(rows)
    if not header and rows and sum(map(is_audio_name, rows[0][1:])) > 1:
        cause = "these recordings lie side by side; turn the table, to have a row for each recording"
        raise InputError.at(path, lines[0], cause)
    if roles is None:
        cause = (
            "cannot tell what the columns hold; add a header such as: filename, onset, offset, event_label"
        )
        raise NotLabels.at(path, lines[0], cause)
    for column in roles.values():
        if header and header[column] and header.count(header[column]) > 1:
            raise InputError.at(path, header_line, f"two columns are headed '{header[column]}'")
    table = Table(Path(path), delimiter, header, header_line, roles, rows, lines, notes=notes)
    _fit_rows(table)
    if "name" in roles:
        _check_names(table)
    else:
        _name_after_file(table, width)
    return table


def split_rows(path: str | Path, text: str, delimiter: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after the first `skip` lines, each with the line that it starts on."""
    # What a program wrote seldom has a space or a quotation mark, and then needs no trimming.
    marks = set(ASCII_SPACES) - {"\n", delimiter} | {" ", '"'}
    bare = text.isascii() and not any(mark in text for mark in marks)
    lines = text.split("\n")[skip:]
    trimmed = lines if bare else (line.strip(" ") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = skip + 1
    try:
        for row in reader:
            yield start, row if bare else list(map(str.strip, row))
            start = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError.at(
            path, start, f"a quotation mark is out of place or never closed ({error})"
        ) from None


def _split_typed(path: str | Path, text: str, delimiter: str, skip: int) -> list[tuple[int, list[str]]]:
    """Quotation marks count where a spreadsheet could have put them. A stray one must swallow no rows."""
    with suppress(InputError):
        rows = list(split_rows(path, text, delimiter, skip))
        if not any("\n" in cell and delimiter in cell for _, row in rows for cell in row):
            return rows
    rows = []
    for number, line in enumerate(text.split("\n")[skip:], skip + 1):
        try:
            row = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            row = line.split(delimiter)
        rows.append((number, list(map(str.strip, row))))
    return rows


def possible_headers(text: str) -> Iterator[Header]:
    """Each of the first lines, split at each delimiter."""
    for line, top in enumerate(text.split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES], 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([top.strip(" ")[:100_000]], delimiter=delimiter, skipinitialspace=True))
            yield Header(line, delimiter, [cell.strip() for cell in cells])


def _find_header(text: str) -> Header | None:
    """The row above the data that names the most roles."""
    best, most, above = None, (0, False), dict[str, Header]()
    for row in possible_headers(text):
        roles = roles_from_header(row.cells)
        if row.delimiter == " " and len(roles) < max(len(row.cells), 2):
            continue  # the words of a title
        filled = [cell for cell in row.cells if cell]
        numbers = sum(map(is_number, filled[1:])) > 1 and roles.get("name") != 0
        times = len(filled) > 1 and is_number(filled[0]) and is_number(filled[1])
        audio = any(map(is_audio_name, filled))
        if (numbers or times or audio) and len(filled) > 1:
            if best and (most[1] or most[0] > 1):
                return best
            last = above.get(row.delimiter)  # whatever its headings, a full row above file names is a header
            return last if last and (audio or last == best) and len(last.cells) == len(row.cells) else None
        if len(filled) > 1 and not filled[0].startswith("#"):
            above[row.delimiter] = row
        rank = len(roles), "name" in roles
        if not audio and (roles.keys() & {"name", "label", "sequence"} or is_timed(roles)) and rank > most:
            best, most = row, rank
    return best


def _guess_delimiter(text: str) -> str:
    """For a table with no header. File names and labels may hold any delimiter but a tab."""
    if "\t" in text:
        return "\t"
    if after_name := re.search(AUDIO_EXTENSION + r'"? *([;,|]| (?=\S))', text, re.IGNORECASE):
        return after_name[1]
    if re.search(r"^[^\s;,]+ +[\d.]+ +[\d.]+ +\S|^[\d.]+ +[\d.]+( +\S|$)", text, re.MULTILINE):
        return " "
    if is_audio_name(text.rstrip().rstrip('"')) and not re.match(r"\d+[;,]|.*[;,]\d+\.\d+[;,]", text):
        return "\t"  # nothing but names
    return next((delimiter for delimiter in ";,|" if delimiter in text), "\t")


def _holds_units(row: Sequence[str]) -> bool:
    """Any unit of time but seconds stays, and so is an error."""
    units = [heading_key(cell) for cell in row if cell]
    return (len(units) > 1 or not row[0]) and set(units) <= {"", "s", "sec", "secs", "seconds", "hz"}


def _holds_totals(row: Sequence[str], first: Sequence[str]) -> bool:
    """Where clips have bare ids, one may be called `sum`; its cells are then not all whole numbers."""
    title, *sums = filter(None, row)
    if heading_key(title) not in ("total", "totals", "sum", "grandtotal") or any(map(is_audio_name, row)):
        return False
    return any(map(is_audio_name, first)) or is_number(first[0]) or "".join(sums).isdigit()


def _fit_rows(table: Table) -> None:
    """Tags and tokens may spill over into further cells. Any other cell beyond the header is an error."""
    label = table.roles.get("label", table.roles.get("sequence"))
    width = len(table.header) or 2
    spills = label is not None and label + 1 == width and "onset" not in table.roles
    for index, row in enumerate(table.rows if table.header or spills else ()):
        if len(row) > width and any(row[width:]):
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
    # A title or a footnote would pass for a clip with no events.
    for row in (0, -1) if len(names) > 2 else ():
        if not is_audio_name(names[row]) and all(map(is_audio_name, names[1:-1])):
            advice = "remove it" if row or table.header else "remove it, or head the names' column 'filename'"
            raise table.error(row, f"'{names[row]}' is not an audio file's name like the others; {advice}")


def _name_after_file(table: Table, width: int) -> None:
    name = recording_name(table.path)
    unread = [
        column
        for column, heading in enumerate(table.header)
        if column not in table.roles.values()
        and heading_key(heading) not in ("", "index", "notes", "comments")
    ]
    # Were one of them the recordings, every row would go to a single clip.
    if unread and not is_raven(table.header):
        headings = listed([table.header[column] for column in unread])
        if 0 in unread and not (is_timed(table.roles) and all(map(str.isdigit, table.cells(0)))):
            cause = f"if '{table.header[0]}' names the recordings, head it 'filename'; if not, move it right"
            raise NotLabels.at(table.path, table.header_line, cause)
        table.notes.append(f"read as the labels of one recording, ignoring {headings}")
    if list(table.roles) == ["sequence"] and table.rows[1:]:  # a token to a row
        table.rows[:] = [[";".join(row[table.roles["sequence"]] for row in table.rows)] * width]
        del table.lines[1:]
    if not table.rows:
        table.rows.append([""] * width)
        table.lines.append(table.header_line)
    for row in table.rows:
        row[width:] = [guarded(name)]
    table.roles["name"] = width
    if table.header:
        table.header.append("")
