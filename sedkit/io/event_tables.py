"""DCASE's table of timed events, and its table of durations."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.io.clip_names import ClipNames
from sedkit.io.delimited import parse_table
from sedkit.io.files import read_text
from sedkit.io.table_columns import MISSING
from sedkit.io.table_rows import HEADER, Table, format_rows, guarded

LATEST_TIME = 1e10  # seconds; beyond this, segment counts would stop being exact


def format_events(events: Mapping[str, Iterable[Event]], header: bool = True) -> str:
    """Whole lines, with times to the millisecond. To stream, pass `header=False` after the first call."""
    rows: list[Sequence[str]] = [HEADER] if header else []
    for name, clip in events.items():
        cells = [
            (f"{event.onset:.3f}", f"{event.offset:.3f}", guarded(event.label), f"{event.confidence:.4f}")
            for event in clip
        ]
        rows += [(guarded(name), *row) for row in cells or [("", "", "", "")]]
    return format_rows(rows)


def events_in(table: Table) -> dict[str, list[Event]]:
    """The sorted events of each clip of a timed table. A row with only a name gives a clip with none."""
    roles, names = table.roles, table.column("name")
    labels = list(map(sys.intern, table.column("label")))  # one string a class stays in the processor's cache
    start, end = roles["onset"], roles.get("offset", roles.get("duration", -1))
    rows = [
        index
        for index, row in enumerate(table.rows)
        if row[start] not in MISSING or row[end] not in MISSING or labels[index] not in MISSING
    ]
    onsets, offsets = table.numbers([start, end], rows)
    if "offset" not in roles:
        offsets = [round(onset + length, 9) for onset, length in zip(onsets, offsets, strict=True)]
    confidences = confidences_in(table, rows)
    events: dict[str, list[Event]] = {name: [] for name in names}
    for row, onset, offset, confidence in zip(rows, onsets, offsets, confidences, strict=True):
        if not (0 <= onset <= offset <= LATEST_TIME and labels[row]):
            lengths = not table.header and 0 <= offset < onset
            advice = "; if that column holds lengths, add a header that calls it 'duration'" * lengths
            raise table.error(row, _fault(onset, offset) + advice)
        events[names[row]].append(Event(onset, offset, labels[row], confidence))
    for clip in events.values():
        clip.sort()
    return events


def confidences_in(table: Table, rows: Sequence[int]) -> list[float]:
    """The confidence of each of these rows: 1 where none is given, or all are words such as `sure`."""
    column = table.roles.get("confidence")
    if column is None or all(_in_words(row[column]) for row in table.rows):
        return [1.0] * len(rows)
    rated = [row for row in rows if table.rows[row][column] not in MISSING]
    (values,) = table.numbers([column], rated)
    if len(rated) == len(rows):
        return values
    given = dict(zip(rated, values, strict=True))
    return [given.get(row, 1.0) for row in rows]


def read_durations(path: str | Path, names: Collection[str]) -> dict[str, float]:
    """The length in seconds of each of `names`. The table may list other clips too."""
    table = parse_table(path, read_text(path))
    column = table.roles.get("duration" if table.header else "label")
    if column is None or (not table.header and "onset" in table.roles):
        raise InputError.at(path, 1, "a table of durations needs the columns filename and duration")
    listed: dict[str, float] = {}
    (lengths,) = table.numbers([column], range(len(table.rows)))
    for row, (name, seconds) in enumerate(zip(table.column("name"), lengths, strict=True)):
        if seconds < 0:
            raise table.error(row, f"the duration {seconds:g} is negative")
        if listed.setdefault(name, seconds) != seconds:
            raise table.error(row, f"clip '{name}' already has the duration {listed[name]:g}")
    index, durations = ClipNames(listed), {}
    for name in names:
        found = index.candidates(name)
        if len(found) != 1:
            cause = f"could be '{found[0]}' or '{found[1]}'" if found else "has no duration"
            raise InputError.at(path, None, f"clip '{name}' {cause}")
        durations[name] = listed[found[0]]
    return durations


def _in_words(cell: str) -> bool:
    return not any(map(str.isdigit, cell)) and "inf" not in cell.casefold()


def _fault(onset: float, offset: float) -> str:
    if onset < 0:
        return f"the onset {onset:g} is negative"
    if offset < onset:
        return f"the offset {offset:g} is before the onset {onset:g}"
    if offset > LATEST_TIME:
        return f"the offset {offset:g} is too large; give times in seconds from the start of the clip"
    return "the event has times but no label"
