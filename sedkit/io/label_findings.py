"""Oddities that real labels have. They are reported, and left as they are."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sedkit.core.events import Event
from sedkit.io.table_rows import Table

logger = logging.getLogger(__name__)
TIME_ROUNDING = 0.001  # seconds; tables give times to the millisecond


def report_notes(tables: Iterable[Table]) -> None:
    """Give the warnings that reading has gathered, each once however many of a folder's files earned it."""
    paths = defaultdict(list)
    for table in tables:
        for note in dict.fromkeys(table.notes):
            paths[note].append(table.path)
        table.notes.clear()
    for note, (first, *others) in paths.items():
        logger.warning("%s%s: %s", first, f" and {len(others)} more files" if others else "", note)


def report_odd_events(
    path: str | Path, events: Mapping[str, Sequence[Event]], durations: Mapping[str, float] | None = None
) -> None:
    """One warning that counts each kind of oddity in clips' sorted events."""
    clips = defaultdict(list)
    for name, clip in events.items():
        end = durations[name] + TIME_ROUNDING if durations else float("inf")
        previous = None
        latest: dict[str, float] = {}
        for event in clip:
            onset, offset, label, _ = event
            busy_until = latest.get(label, 0.0)
            if event == previous:
                clips["repeated rows"].append(name)
            elif onset < busy_until:
                clips["overlaps within a class"].append(name)
            if onset == offset:
                clips["events of zero length"].append(name)
            if offset > end:
                clips["offsets past the clip's end"].append(name)
            previous, latest[label] = event, max(offset, busy_until)
    if clips:
        found = "; ".join(f"{kind}: {len(names)} (first in {names[0]})" for kind, names in clips.items())
        logger.warning("%s: %s; all kept as given", path, found)


def report_odd_classes(path: str | Path, classes: Iterable[str]) -> None:
    """Warn of names that differ only in case, spacing or a full stop: likely one class typed twice."""
    spellings = defaultdict(list)
    for name in sorted(classes):
        plain = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").rstrip(".")
        spellings["".join(plain.split())].append(name)
    for first, *others in spellings.values():
        if others:
            logger.warning("%s: '%s' and '%s' are kept as different classes", path, first, others[0])
