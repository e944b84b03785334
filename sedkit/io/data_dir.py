"""Data directories: Kaldi's, with tables for tags, counts and events. docs/data.md has the format."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from sedkit.core.clips import Clip, Segment
from sedkit.core.errors import InputError
from sedkit.core.labels import Labels
from sedkit.io.audio import is_command
from sedkit.io.data_labels import LabelReader, class_name, write_labels
from sedkit.io.files import locate, read_text, write_text
from sedkit.io.kaldi_tables import Line, escaped, missing_clips, read_lines, unescaped, write_table

MOST_SHOWN = 20

Value = TypeVar("Value")


@dataclass(frozen=True)
class DataDir:
    """`missing` names clips of the set whose audio is absent. Scores state them as coverage."""

    clips: Sequence[Clip]
    classes: Sequence[str]
    missing: Sequence[str] = ()
    folder: Path | None = field(default=None, compare=False)  # if it was read from one
    _lines: dict[str, dict[str, Line]] = field(default_factory=dict, compare=False, repr=False)

    def line_of(self, table: str, key: str) -> Line | None:
        """For a message. Tables are read again, as their lines would take more memory than the clips."""
        if self.folder and table not in self._lines:
            lines = list(read_lines(self.folder / table, [], unique=False))
            self._lines[table] = {line.key: line for line in reversed(lines)}
        return self._lines.get(table, {}).get(key)

    def names(self) -> dict[str, str]:
        """What tables call each clip: its audio's file name, or its id where that would not tell it apart."""
        files = {
            c.id: c.audio.rpartition("/")[2] for c in self.clips if not c.segment and not is_command(c.audio)
        }
        uses = Counter(files.values())
        if len(uses) == len(self.clips):
            return files
        return {clip.id: unescaped(clip.id) for clip in self.clips}


def classes_of(clips: Iterable[Clip]) -> list[str]:
    return sorted({label for clip in clips for label in clip.labels.tags or ()})


def write_data_dir(folder: Path, data: DataDir) -> None:
    clips = data.clips
    write_table(folder / "wav.scp", {clip.recording: clip.audio for clip in clips}.items())
    if segments := [(c.id, c.segment.recording, c.segment.start, c.segment.end) for c in clips if c.segment]:
        write_table(folder / "segments", segments)
    write_table(folder / "utt2dur", ((clip.id, clip.duration) for clip in clips if clip.duration is not None))
    speakers = defaultdict(list)
    for clip in clips:
        speakers[escaped(clip.speaker) if clip.speaker else clip.id].append(clip.id)  # as Kaldi has it
    write_table(folder / "utt2spk", ((clip, speaker) for speaker in speakers for clip in speakers[speaker]))
    write_table(folder / "spk2utt", ((speaker, *sorted(ids)) for speaker, ids in speakers.items()))
    write_text(folder / "classes", "".join(f"{escaped(label)}\n" for label in data.classes))
    if data.missing:
        write_table(folder / "missing", [[escaped(name)] for name in data.missing])
    write_labels(folder, clips)


def read_data_dir(folder: str | Path) -> DataDir:
    problems: list[InputError] = []
    data = scan_data_dir(Path(folder), problems)
    raise_all(problems)
    return data


def raise_all(problems: Sequence[InputError], advice: str = "", most_shown: int = MOST_SHOWN) -> None:
    """One error that lists them all."""
    if problems:
        more = [f"and {len(problems) - most_shown} more"] if len(problems) > most_shown else []
        heading = [f"{len(problems)} problems:"] if problems[1:] else []
        lines = [*heading, *map(str, problems[:most_shown]), *more, *filter(None, [advice])]
        raise InputError("\n  ".join(lines))


def scan_data_dir(folder: Path, problems: list[InputError]) -> DataDir:
    """What can be read. What cannot goes to `problems`."""
    if not (folder / "wav.scp").is_file():
        raise InputError.at(folder, None, "this is not a data directory: it has no wav.scp")
    sources = {line.key: source_on(line, problems) for line in read_lines(folder / "wav.scp", problems)}
    faulty: set[str] = set()

    def values(table: str, parse: Callable[[Line], Value], known: Collection[str] | None) -> dict[str, Value]:
        """By clip. What is None goes without saying."""
        found = {}
        for line in read_lines(folder / table, problems, known):
            try:
                if (value := parse(line)) is not None:
                    found[line.key] = value
            except InputError as error:
                problems.append(error)
                faulty.add(line.key)
        return found

    segments = values("segments", lambda line: segment_on(line, sources), None)
    ids: Collection[str] = segments.keys() | faulty if (folder / "segments").exists() else sources
    if not ids:
        problems.append(InputError.at(folder, None, "this data directory lists no clips"))
    listed = read_text(folder / "classes").split("\n") if (folder / "classes").exists() else None
    classes = listed and list(dict.fromkeys(class_name(name.strip()) for name in listed if name.strip()))
    labels = LabelReader(folder, ids, classes, problems).read()
    durations = values("utt2dur", lambda line: line.seconds(*line.fields("seconds")), ids)
    speakers = values("utt2spk", speaker_on, ids)

    clips, unlabelled = [], Labels()
    for key in sorted(ids):
        segment = segments.get(key)
        if key not in faulty and (source := sources[segment.recording if segment else key]):
            known = labels.get(key, unlabelled)
            clips.append(Clip(key, source, known, segment, speakers.get(key), durations.get(key)))
    return DataDir(clips, classes or classes_of(clips), missing_clips(folder, problems), folder)


def source_on(line: Line, problems: list[InputError]) -> str:
    if not line.rest:
        problems.append(line.error("expected `id path`"))
    # Paths are slow to make, and an absolute one needs no looking for.
    as_written = not line.rest or line.rest.startswith("/") or is_command(line.rest)
    return line.rest if as_written else str(locate(line.path, line.rest))


def speaker_on(line: Line) -> str | None:
    (speaker,) = line.fields("speaker")
    return None if speaker == line.key else unescaped(speaker)


def segment_on(line: Line, recordings: Collection[str]) -> Segment:
    recording, start, end = line.fields("recording start end")
    if recording not in recordings:
        raise line.error(f"the recording '{recording}' is not in wav.scp")
    if line.seconds(end) <= line.seconds(start):
        raise line.error(f"the segment ends at {end}, which is not after its start, {start}")
    return Segment(recording, float(start), float(end))
