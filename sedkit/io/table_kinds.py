"""What a table's columns amount to."""

import re
from typing import Literal

from sedkit.core.errors import InputError
from sedkit.core.tokens import OFFSET
from sedkit.io.table_columns import heading_key, is_number, is_timed
from sedkit.io.table_rows import Table

Kind = Literal["events", "sequence", "tags", "matrix", "names"]

_TIME = re.compile(
    r"(event)?(onset|offset|start|begin|end|stop)(time)?(ms|msec|milliseconds|samples?|frames?)?"
)
_LABELS = re.compile(r"(species|label|tag|class)\d+|secondarylabels")


def kind_of(table: Table) -> Kind:
    """`tags` may have counts beside them. A matrix has a column of marks, counts or scores for each class."""
    roles, keys = table.roles, [heading_key(heading) for heading in table.header]
    if "positivelabels" in keys:  # AudioSet's lists: the times place the clip in its video
        return "tags"
    if "label" in roles and is_timed(roles):
        return "events"
    others = [table.header[column] for column in class_columns(table)]
    labelled = bool(label_columns(table)) or holds_words(table, "sequence")
    # Read as tags, a table with misnamed times would lose them silently. A lone `06:30` is a time of day.
    times = [column for column, key in enumerate(keys) if _TIME.fullmatch(key)]
    if labelled and (not times or (len(times) == 1 and all(":" in cell for cell in table.cells(times[0])))):
        boundaries = "label" in roles and any(cell.endswith(OFFSET) for cell in table.column("label"))
        return "sequence" if (boundaries and not table.whole_labels) or not label_columns(table) else "tags"
    if labelled or ("onset" in roles and "offset" in roles):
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


def label_columns(table: Table) -> list[int]:
    """The column of labels, and any that go on with it: `species 2`, `species 3`."""
    more = [
        column
        for column, heading in enumerate(table.header)
        if _LABELS.fullmatch(heading_key(heading)) and _has_words(table, column)
    ]
    return [table.roles["label"], *more] if "label" in table.roles else more


def holds_words(table: Table, role: str) -> bool:
    """A heading such as `Sequence` may also stand above running numbers, or above a class's scores."""
    return role in table.roles and _has_words(table, table.roles[role])


def _has_words(table: Table, column: int) -> bool:
    return any(not is_number(cell) and cell.casefold() != "x" for cell in table.cells(column))
