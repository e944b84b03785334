"""Reading the timed events that commands score, compare and describe."""

from pathlib import Path

from sedkit.cli.comparing import compare_classes
from sedkit.core.errors import InputError
from sedkit.io.clip_names import match_names
from sedkit.io.event_tables import events_in
from sedkit.io.kaldi_tables import missing_clips
from sedkit.io.table_kinds import kind_of
from sedkit.io.table_rows import Table
from sedkit.io.tables import read_table
from sedkit.scoring.detection import EventsByClip, classes_in


def read_reference(path: Path) -> EventsByClip:
    reference = timed_events(read_table(path))
    if not any(reference.values()):
        raise InputError.at(path, None, "the reference has no timed events to score against")
    return reference


def read_system(path: Path, reference: EventsByClip, reference_path: Path) -> EventsByClip:
    """Under the reference's names, and without the clips that it lists as missing."""
    table = read_table(path)
    detected, missing = timed_events(table), missing_clips(reference_path)
    names = match_names(path, table.name_lines(), reference, str(reference_path), missing)
    system = {match: detected[name] for name, match in names.items()}
    compare_classes(reference_path, classes_in(reference.values()), path, classes_in(system.values()))
    return system


def timed_events(table: Table) -> EventsByClip:
    kind = kind_of(table)
    if kind == "names":
        return {name: [] for name in table.column("name")}
    if kind != "events":
        cause = "this table has no onset and offset columns; for clip tags, use `sedkit score tags`"
        raise InputError.at(table.path, table.header_line, cause)
    return events_in(table)
