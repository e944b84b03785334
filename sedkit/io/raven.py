"""Raven's selection tables, and those that BirdNET and warbleR write for it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sedkit.core.errors import InputError, listed
from sedkit.core.events import Event
from sedkit.io.clip_names import recording_name
from sedkit.io.event_tables import confidences_in
from sedkit.io.table_columns import MISSING, heading_key, is_number, role_of
from sedkit.io.table_rows import Table, timed_table, unguarded

_RAVENS_OWN = re.compile(r"selection|view|channel|(begin|end|beg|delta).+|fileoffset|notes?|comments?|")


def raven_events(table: Table) -> Table:
    """Each selection once, timed from the start of its own file. A label may be left empty."""
    columns = {heading_key(heading): column for column, heading in enumerate(table.header)}
    names, labels = table.column("name"), _labels(table)
    if not names:
        return timed_table(table.path, [(table.header_line, recording_name(table.path), None)])

    def cell(row: int, key: str) -> str:
        return table.rows[row][columns[key]] if key in columns else ""

    timed = [table.roles["onset"], table.roles["offset"]]
    rows = [n for n, row in enumerate(table.rows) if labels[n] or any(row[c] not in MISSING for c in timed)]
    # In a table that spans files, `Begin Time` counts from the start of the first.
    begins, ends, onsets = table.numbers([*timed, columns.get("fileoffset", timed[0])], rows)
    if "fileoffset" not in columns:
        _check_times_start_again(table, [names[row] for row in rows], begins)
    files = {
        cell(row, "beginfile") or names[row]: (names[row], b - o)
        for row, b, o in zip(rows, begins, onsets, strict=True)
    }
    events: list[tuple[int, str, Event | None]] = [(n, name, None) for name, n in table.name_lines().items()]
    views: dict[tuple[object, ...], tuple[str, str]] = {}
    birdnet = "commonname" in columns or "speciescode" in columns
    confidences = confidences_in(table, rows)
    for row, begin, end, onset, confidence in zip(rows, begins, ends, onsets, confidences, strict=True):
        label, line, view = labels[row], table.lines[row], (cell(row, "view"), cell(row, "channel"))
        if views.setdefault((cell(row, "selection"), names[row], begin, end, label), view) != view:
            continue
        if (begin == end and not label) or (birdnet and label == "nocall"):  # only there to list the file
            continue
        last = cell(row, "endfile") or cell(row, "endpath")
        if last in files and files[last][0] != names[row] and begin < files[last][1] < end:
            name, start = files[last]
            events.append((line, name, Event(0.0, round(end - start, 6), label, confidence)))
            end = start
        offset = end if onset == begin else round(onset + end - begin, 6)
        events.append((line, names[row], Event(onset, offset, label, confidence)))
    return timed_table(table.path, events, table.notes)


def _labels(table: Table) -> list[str]:
    """Users name these columns. Of those filled in, the best known is read, or else the only one."""
    columns = [
        column
        for column, heading in enumerate(table.header)
        if not _RAVENS_OWN.fullmatch(heading_key(heading))
        and column != table.roles["name"]
        and any(row[column] for row in table.rows)
    ]
    roles = {column: role_of(table.header[column]) for column in columns}
    cells = {column: table.cells(column) for column in columns}
    known = sorted((c for c in columns if roles[c][0] == "label"), key=lambda c: (not cells[c], roles[c]))
    worded = [c for c in columns if roles[c][0] != "confidence" and cells[c]]
    worded = [column for column in worded if not any(map(is_number, cells[column]))]
    if not known and worded[1:]:
        found = listed([table.header[column] for column in worded])
        cause = f"cannot tell which column holds the classes: {found}; head it 'Species' or 'Label'"
        raise InputError.at(table.path, table.header_line, cause)
    if not (chosen := known or worded):
        return [""] * len(table.rows)
    if others := [table.header[column] for column in worded if column != chosen[0]]:
        table.notes.append(f"the classes are read from '{table.header[chosen[0]]}', not {listed(others)}")
    return [unguarded(row[chosen[0]]) for row in table.rows]


def _check_times_start_again(table: Table, names: Sequence[str], begins: Sequence[float]) -> None:
    """With no `File Offset`, times are each file's own only if they cannot run on from file to file."""
    order = [name for _, name in sorted(zip(begins, names, strict=True))]
    files = len(set(order))
    if files > 1 and sum(first != second for first, second in pairwise(order)) < files:
        cause = "this table spans several files, and its times may count from the first"
        advice = "in Raven, add the measurement 'File Offset (s)' and save it again"
        raise InputError.at(table.path, table.header_line, f"{cause}; {advice}")
