"""The label tables of a data directory: `events`, `text`, `counts` and `tags`."""

import sys
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, suggestion
from sedkit.core.events import Event
from sedkit.core.labels import LEVELS, Labels, Level
from sedkit.core.tokens import sequence_fault, split_token
from sedkit.io.kaldi_tables import Collecting, Line, escaped, read_lines, unescaped, write_table

FILES: dict[Level, str] = {"events": "events", "sequence": "text", "counts": "counts", "tags": "tags"}
MOST_COUNT = 10**6


def class_name(field: str) -> str:
    """macOS decomposes accents, which must not make another class."""
    return unicodedata.normalize("NFC", unescaped(field))


def label_source(name: str) -> Path:
    """A data directory's table, as stage 5 names its reference, stands for the directory.

    Alone it lacks the clips' names, the escapes and the missing clips. Beside other tables, `events` is still
    read alone, since a directory with untimed clips gives only tags.
    """
    path = Path(name)
    if path.name not in ("events", "counts", "tags") or not path.with_name("wav.scp").is_file():
        return path
    tables = [table for table in FILES.values() if path.with_name(table).is_file()]
    return path.parent if path.name in tables and (path.name != "events" or not tables[1:]) else path


def write_labels(folder: Path, clips: Sequence[Clip]) -> None:
    """Only each clip's strongest level is written. The weaker ones follow from it."""
    for level, name in FILES.items():
        if rows := [row for clip in clips if clip.labels.level == level for row in label_rows(clip)]:
            write_table(folder / name, rows)


def label_rows(clip: Clip) -> Iterable[Sequence[object]]:
    """A row with only the id says: annotated, and empty."""
    labels, alone = clip.labels, [[clip.id]]
    if labels.events is not None:
        return [
            [clip.id, event.onset, event.offset, escaped(event.label)] for event in labels.events
        ] or alone
    if labels.sequence is not None:
        return [[clip.id, *map(escaped, labels.sequence)]]
    if labels.counts is not None:
        return [[clip.id, escaped(label), count] for label, count in sorted(labels.counts.items())] or alone
    return [[clip.id, *map(escaped, sorted(labels.tags or ()))]]


class LabelReader:
    def __init__(
        self, folder: Path, ids: Collection[str], classes: Sequence[str] | None, problems: list[InputError]
    ) -> None:
        self.folder, self.ids, self.problems = folder, ids, problems
        self.classes = None if classes is None else set(classes)
        self.tag_lists: dict[str, Labels] = {}  # clips share them, to save memory

    def read(self) -> dict[str, Labels]:
        """Each labelled clip's strongest level. Weaker ones that are given must agree."""
        parsers: list[Callable[[list[Line]], Labels]] = [self.events, self.sequence, self.counts, self.tags]
        found: dict[str, Labels] = {}
        for level, parse in zip(LEVELS, parsers, strict=True):
            lines: dict[str, list[Line]] = {}
            for line in read_lines(self.folder / FILES[level], self.problems, self.ids, level == "sequence"):
                lines.setdefault(line.key, []).append(line)
            for clip, own in lines.items():
                with Collecting(self.problems):
                    labels = parse([line for line in own if line.rest])
                    stronger = found.setdefault(clip, labels)
                    if getattr(stronger, level) != getattr(labels, level):
                        source = self.folder / FILES[stronger.level or level]
                        raise own[0].error(f"this disagrees with the clip's labels in {source}")
        return found

    def known(self, line: Line, field: str) -> str:
        label = sys.intern(class_name(field))
        if self.classes is None and "," in label:
            raise line.error(
                "separate fields with spaces; if a class's name has a comma, list it in `classes`"
            )
        if self.classes is not None and label not in self.classes:
            hint = suggestion(label, self.classes)
            if "," in label and self.classes >= set(label.split(",")):
                hint = "; separate fields with spaces"
            raise line.error(f"'{label}' is not in {self.folder / 'classes'}{hint}")
        return label

    def events(self, lines: list[Line]) -> Labels:
        def each() -> Iterator[Event]:
            for line in lines:
                onset, offset, label = line.fields("onset offset class")
                if line.seconds(offset) < line.seconds(onset):
                    raise line.error(f"the offset {offset} is before the onset {onset}")
                yield Event(float(onset), float(offset), self.known(line, label))

        return Labels.from_events(each())

    def sequence(self, lines: list[Line]) -> Labels:
        marks = [split_token(field) for line in lines for field in line.rest.split()]
        tokens = [self.known(lines[0], label) + ending for label, ending in marks]
        if fault := sequence_fault(tokens):
            raise lines[0].error(fault)
        return Labels.from_sequence(tokens)

    def counts(self, lines: list[Line]) -> Labels:
        counts: dict[str, int] = {}
        for line in lines:
            label, count = line.fields("class count")
            if not (count.isdecimal() and float(count) <= MOST_COUNT):
                raise line.error(f"the count '{count}' is not a whole number from 0 to {MOST_COUNT}")
            if counts.setdefault(self.known(line, label), int(count)) != int(count):
                raise line.error(f"'{label}' already has another count in this clip")
        return Labels.from_counts(counts)

    def tags(self, lines: list[Line]) -> Labels:
        text = " ".join(line.rest for line in lines)
        if text not in self.tag_lists:
            tags = (self.known(line, field) for line in lines for field in line.rest.split())
            self.tag_lists[text] = Labels.from_tags(tags)
        return self.tag_lists[text]
