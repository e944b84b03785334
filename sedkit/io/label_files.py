"""One label file of any format, as a table."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.io.clip_names import recording_name
from sedkit.io.delimited import parse_table
from sedkit.io.files import read_text
from sedkit.io.kaldi_tables import unescaped
from sedkit.io.raven import raven_events
from sedkit.io.table_columns import is_raven, is_timed
from sedkit.io.table_rows import NotLabels, Table, guarded, table_of, timed_table
from sedkit.io.textgrid import textgrid_table
from sedkit.io.transcripts import ctm_events, read_utterances

SUFFIXES = (".tsv", ".csv", ".txt", ".textgrid", ".eaf", ".ctm", ".json", ".trn")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
ONLY_CLASS = "event"


def read_file(path: str | Path) -> Table:
    """The table's `notes` are left for the caller to report."""
    suffix, name = Path(path).suffix.lower(), Path(path).name
    if suffix in WORKBOOKS:
        raise InputError.at(path, None, "this is a spreadsheet's own file; save the sheet as CSV in UTF-8")
    if suffix == ".stm":
        raise InputError.at(path, None, "an stm file gives no word its time; use `sedkit score tokens`")
    if suffix == ".eaf":
        from sedkit.io.elan import elan_table  # XML is slow to import

        return elan_table(path)
    if suffix == ".ctm" or name == "ctm":
        return timed_table(path, ctm_events(path))
    if suffix == ".trn" or name == "text":
        return table_of(path, ("filename", "sequence"), _sequence_rows(path, "trn" if suffix else "text"))
    text = read_text(path)
    if suffix == ".textgrid" or text.startswith('File type = "ooTextFile'):
        return textgrid_table(path, text)
    if suffix == ".json":
        return timed_table(path, _json_events(path, text))
    table = parse_table(path, text)
    if is_raven(table.header):
        return _with_a_class(raven_events(table))
    if is_timed(table.roles) and set(table.column("name")) == {recording_name(path)}:
        return _with_a_class(table)
    return table


def empty_track(path: str | Path) -> Table:
    """What an empty file stands for, as Audacity exports a track with no labels."""
    return timed_table(path, [(0, recording_name(path), None)])


def _with_a_class(table: Table) -> Table:
    """Whoever studies one sound marks it without typing its name."""
    unread = len(table.header) > len(table.roles)  # may be labels under an unknown heading
    if any(table.column("label")) if "label" in table.roles else unread:
        return table
    onset, width = table.roles["onset"], len(table.rows[0])
    if table.cells(onset):
        table.notes.append(f"no event has a label, so all are of the class '{ONLY_CLASS}'")
    rows = [[*row, ONLY_CLASS if row[onset] else ""] for row in table.rows]
    header = [*table.header, ""] if table.header else []
    return replace(table, header=header, rows=rows, roles=table.roles | {"label": width})


def _sequence_rows(path: str | Path, form: str) -> Iterator[tuple[int, list[str]]]:
    for name, (transcript, line) in read_utterances(path, form, optional_words=False).items():
        tokens = [token for token in transcript if isinstance(token, str)]
        if len(tokens) < len(transcript):
            raise InputError.at(path, line, "labels cannot have alternatives; use `sedkit score tokens`")
        yield line, [guarded(unescaped(name)), " ".join(quote(unescaped(token), ":") for token in tokens)]


def _json_events(path: str | Path, text: str) -> Iterator[tuple[int, str, Event | None]]:
    """What `sedkit detect` writes: each file's name, and the list of its events."""

    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found: dict[str, object] = {}
        for key, value in pairs:
            if key in found:
                raise InputError.at(path, None, f"the key '{key}' is given twice")
            found[key] = value
        return found

    try:
        clips = json.loads(text, object_pairs_hook=without_repeats, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"this is not valid JSON: {error.msg}") from None
    except RecursionError:
        clips = None
    form = '{"garden.wav": [{"onset": 0.5, "offset": 2, "label": "Dog"}]}'
    if not isinstance(clips, dict) or not all(name and isinstance(it, list) for name, it in clips.items()):
        raise NotLabels.at(path, None, f"expected each file's name with the list of its events, as in {form}")
    for name, events in clips.items():
        yield 0, name, None
        for number, given in enumerate(events, 1):
            fields = {"confidence": 1.0} | given if isinstance(given, dict) else {}
            values = [fields.get(key) for key in Event._fields]
            if list(map(type, values)) != [float, float, str, float]:
                raise InputError.at(path, None, f"event {number} of '{name}' is not like that in {form}")
            event = Event._make(values)
            yield 0, name, event._replace(label=event.label.strip())
