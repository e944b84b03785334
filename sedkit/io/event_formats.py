"""The formats that detections are written in. The label readers read each of them back."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from sedkit.core.events import Event
from sedkit.io.clip_names import without_extension
from sedkit.io.event_tables import format_events
from sedkit.io.kaldi_tables import escaped
from sedkit.io.markup import escape
from sedkit.io.table_rows import format_rows, guarded

RAVEN_HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin File", "Begin Path", "File Offset (s)", "Annotation", "Confidence"),
)


class Recording(NamedTuple):
    """`name` is what the output calls the audio at `path`. `duration` is in seconds and `rate` in Hz."""

    name: str
    path: str | Path
    duration: float
    rate: int
    events: Sequence[Event]


@dataclass(frozen=True, slots=True)
class EventFormat:
    """`write` streams recordings into a UTF-8 file. Unless `holds_many`, give each a file of its own."""

    suffix: str
    holds_many: bool
    write: Callable[[TextIO, Iterable[Recording]], None]


def write_tsv(stream: TextIO, recordings: Iterable[Recording]) -> None:
    for index, (name, *_, events) in enumerate(recordings):
        stream.write(format_events({name: events}, header=not index))


def write_json(stream: TextIO, recordings: Iterable[Recording]) -> None:
    mark = "{"
    for name, *_, events in recordings:
        stream.write(f"{mark}\n{json.dumps(name)}: {json.dumps([event._asdict() for event in events])}")
        mark = ","
    stream.write("{}\n" if mark == "{" else "\n}\n")


def write_raven(stream: TextIO, recordings: Iterable[Recording]) -> None:
    """Raven lays the files end to end: `Begin Time` runs on across them, and `File Offset` starts again.

    It opens only the files that have a selection, so one with no events gets a blank one of zero length.
    """
    elapsed, selections = 0.0, 0
    for name, path, duration, rate, events in recordings:
        rows: list[Sequence[str]] = [] if selections else [RAVEN_HEADER]
        start, file = round(elapsed, 6), (_cell(name), str(Path(path).absolute()))
        for onset, offset, label, confidence in _rounded(events) or [Event(0, 0, "")]:
            selections += 1
            box = f"{start + onset:.6f}", f"{start + offset:.6f}", "0.0", f"{rate / 2:.1f}"
            note = _cell(label), f"{confidence:.4f}" if label else ""
            rows.append((str(selections), "Spectrogram 1", "1", *box, *file, f"{onset:.6f}", *note))
        stream.write(format_rows(rows))
        elapsed += duration


def write_audacity(stream: TextIO, recordings: Iterable[Recording]) -> None:
    for *_, events in recordings:
        rows = ((f"{event.onset:.3f}", f"{event.offset:.3f}", _cell(event.label)) for event in events)
        stream.write(format_rows(rows))


def write_textgrid(stream: TextIO, recordings: Iterable[Recording]) -> None:
    from praatio.utilities.textgrid_io import getTextgridAsStr

    for _, _, duration, _, given in recordings:
        events = _rounded(given)
        span = {"xmin": 0, "xmax": max([duration, 0.001, *(event.offset for event in events)])}
        # Praat opens no TextGrid without a tier.
        tiers = _tiers(events) or [{"class": "IntervalTier", "name": "events", "entries": []}]
        grid = span | {"tiers": [span | tier for tier in tiers]}
        stream.write(getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True))


def write_ctm(stream: TextIO, recordings: Iterable[Recording]) -> None:
    """A ctm id has no extension. A comment gives the full name, and lists a recording with no events too."""
    taken: set[str] = set()
    for name, *_, events in recordings:
        key = escaped(without_extension(name) or name).replace(";", "%3B")
        while key in taken:
            key += "_"
        taken.add(key)
        stream.write(f";; recording {key} {escaped(name)}\n")
        for onset, offset, label, confidence in _rounded(events):
            word = escape(label).replace("<ALT", "\\<ALT")
            stream.write(f"{key} 1 {onset:.3f} {offset - onset:.3f} {word} {confidence:.4f}\n")


def _rounded(events: Iterable[Event]) -> list[Event]:
    """To the millisecond, so that every format holds the same times."""
    return sorted(it._replace(onset=round(it.onset, 3), offset=round(it.offset, 3)) for it in events)


def _cell(text: str) -> str:
    """Raven and Audacity know no quoting, so a tab or a line break would start another cell or row."""
    return guarded(" ".join(text.replace("\t", " ").splitlines()))


def _tiers(events: Iterable[Event]) -> list[dict[str, object]]:
    """A tier for each class, and more where its events overlap. Those of zero length need a point tier."""
    lanes: dict[str, list[list[Event]]] = defaultdict(list)
    for event in events:
        free = next((lane for lane in lanes[event.label] if _may_follow(lane[-1], event)), None)
        if free is None:
            lanes[event.label].append(free := [])
        free.append(event)
    tiers: list[dict[str, object]] = []
    for label in sorted(lanes):
        for number, lane in enumerate(lanes[label], 1):
            points = lane[0].onset == lane[0].offset
            tiers.append(
                {
                    "class": "TextTier" if points else "IntervalTier",
                    "name": label if number == 1 else f"{label} ({number})",
                    "entries": [event[1:3] if points else event[:3] for event in lane],
                }
            )
    return tiers


def _may_follow(last: Event, event: Event) -> bool:
    alike = (last.onset == last.offset) == (event.onset == event.offset)
    return alike and last.offset <= event.onset and last.onset < event.onset


FORMATS = {
    "tsv": EventFormat(".tsv", True, write_tsv),
    "raven": EventFormat(".selections.txt", True, write_raven),
    "audacity": EventFormat(".txt", False, write_audacity),
    "textgrid": EventFormat(".TextGrid", False, write_textgrid),
    "ctm": EventFormat(".ctm", True, write_ctm),
    "json": EventFormat(".json", True, write_json),
}
