"""DCASE-style label tables: timed events, tags, or only names."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from sedkit.core.errors import InputError, suggestion
from sedkit.core.labels import Labels
from sedkit.io.event_tables import events_in
from sedkit.io.label_findings import report_odd_classes, report_odd_events
from sedkit.io.table_columns import MISSING, heading_key, is_number
from sedkit.io.tables import Table, read_table, unguarded
from sedkit.io.tag_cells import split_tags

logger = logging.getLogger(__name__)
Kind = Literal["events", "tags", "matrix", "names"]


def read_labels(path: str | Path, classes: Collection[str] | None = None) -> dict[str, Labels]:
    """Each clip's labels, in the table's order, under its name as the table spells it.

    In a timed or tag table, a clip with empty cells is a negative. In a table of names, it is unlabelled.
    With `classes`, any other label is an error, and names that hold commas are never split.
    """
    table = read_table(path)
    if not table.rows:
        raise InputError.at(path, None, "the table lists no clips")
    kind = kind_of(table)
    if kind == "names":
        return dict.fromkeys(table.column("name"), Labels())
    if classes is not None:
        _check_classes(table, classes)
    if kind == "events":
        events = events_in(table)
        report_odd_events(path, events)
        labels = {name: Labels.from_events(clip) for name, clip in events.items()}
    else:
        labels = {name: Labels.from_tags(tags) for name, tags in tags_in(table, classes or ()).items()}
    report_odd_classes(path, {tag for clip in labels.values() for tag in clip.tags or ()})
    return labels


def kind_of(table: Table) -> Kind:
    """What the columns amount to. A matrix has a column of numbers for each class."""
    roles, keys = table.roles, [heading_key(heading) for heading in table.header]
    if "positivelabels" in keys:  # AudioSet's lists: the times place the clip in its video
        return "tags"
    if "label" in roles and "onset" in roles and ("offset" in roles or "duration" in roles):
        return "events"
    others = [table.header[column] for column in class_columns(table)]
    # Read as tags, a table with misnamed times would lose them silently.
    timed = re.compile(
        r"(event)?(onset|offset|start|begin|end|stop)(time)?(ms|msec|milliseconds|samples?|frames?)?"
    )
    if "label" in roles and not any(map(timed.fullmatch, keys)):
        return "tags"
    if "label" in roles or ("onset" in roles and "offset" in roles):
        cause = "timed events need the columns onset and offset, in seconds, and event_label"
        raise InputError.at(table.path, table.header_line, f"{cause}; found: {', '.join(others)}")
    return "names" if len(others) == ("duration" in roles) else "matrix"


def class_columns(table: Table) -> list[int]:
    """Every column with a heading, but for the names and the row index that pandas writes."""
    return [
        column
        for column, heading in enumerate(table.header)
        if column != table.roles["name"] and not re.fullmatch(r"|Unnamed: \d+|index", heading)
    ]


def tags_in(table: Table, classes: Collection[str] = ()) -> dict[str, set[str]]:
    """Each clip's tags, joined over its rows. `classes` helps to split them, and limits nothing."""
    tags: dict[str, set[str]] = {}
    for name, row in zip(table.column("name"), tags_by_row(table, classes), strict=True):
        tags.setdefault(name, set()).update(row)
    if kind_of(table) == "tags":
        unread = [column for column in class_columns(table) if column not in table.roles.values()]
        numeric = [
            table.header[column] for column in unread if any(is_number(row[column]) for row in table.rows)
        ]
        if len(numeric) > 1:
            message = "%s: read as tags, ignoring %s; head columns of times 'onset' and 'offset'"
            logger.warning(message, table.path, ", ".join(numeric))
        whole = sorted({tag for clip in tags.values() for tag in clip if "," in tag and tag not in classes})
        if whole:
            logger.warning(
                "%s: read '%s' as one class (names with commas: %d)", table.path, whole[0], len(whole)
            )
    return tags


def tags_by_row(table: Table, classes: Collection[str]) -> Sequence[Iterable[str]]:
    kind = kind_of(table)
    if kind == "names":
        return [()] * len(table.rows)
    if kind == "matrix":
        columns = class_columns(table)
        return [_ticked(table, row, columns) for row in range(len(table.rows))]
    if kind == "tags":
        return split_tags(table.column("label"), set(classes))
    onsets, labels = table.column("onset"), table.column("label")
    return [
        [label] if label and onset not in MISSING else [] for onset, label in zip(onsets, labels, strict=True)
    ]


def _ticked(table: Table, row: int, columns: Sequence[int]) -> list[str]:
    tags = []
    for column in columns:
        cell, heading = table.rows[row][column], table.header[column]
        if cell.casefold() in ("1", "1.0", "1,0", "true"):
            tags.append(unguarded(heading))
        elif cell.casefold() not in ("", "0", "0.0", "0,0", "false"):
            cause = f"no column is headed event_labels, and '{heading}' holds '{cell}', not a class's 0 or 1"
            raise table.error(row, cause)
    return tags


def _check_classes(table: Table, classes: Collection[str]) -> None:
    known = set(classes)
    for row, tags in enumerate(tags_by_row(table, known)):
        for tag in tags:
            if tag not in known:
                raise table.error(row, f"unknown class '{tag}'{suggestion(tag, known)}")
