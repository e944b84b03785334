"""Transcript files: NIST's trn, stm and ctm, and Kaldi's `text`."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.transcripts import Item, Transcript
from sedkit.io.files import read_text
from sedkit.io.kaldi_tables import unescaped
from sedkit.io.markup import TranscriptBuilder, escape, parse_transcript, parse_word

FORMATS = ("trn", "text", "stm", "ctm")

# Matched on the reversed line, so that its words are never scanned. `(take(2))` is an id too.
_REVERSED_ID = re.compile(r"\)(\S+(?=\((?:\s|$))|[^()]+)\(")
_IGNORED = re.compile("IGNORE_?TIME_?SEGMENT_?IN_?SCORING", re.IGNORECASE)


class Utterance(NamedTuple):
    transcript: Transcript
    line: int


@dataclass(frozen=True, slots=True)
class StmSegment:
    """Times are in seconds. `words` are as written, markup included. `label` keeps its `<>`, or is empty."""

    recording: str
    channel: str
    speaker: str
    start: float
    end: float
    label: str
    words: tuple[str, ...]
    line: int

    @property
    def ignored(self) -> bool:
        """Whether this is a region that scoring leaves out."""
        return bool(_IGNORED.search(" ".join(self.words)))


class CtmEntry(NamedTuple):
    """A word, or a whole alternation with its first start and its last midpoint."""

    recording: str
    channel: str
    start: float
    middle: float
    item: Item
    line: int


def content_lines(path: str | Path) -> list[tuple[int, str]]:
    """Numbered lines, without blank ones and `;;` comments."""
    lines = map(str.strip, unicodedata.normalize("NFC", read_text(path)).split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line and not line.startswith(";;")]


@contextmanager
def located(path: str | Path, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError.at(path, line, str(error)) from None


def named_format(path: str | Path) -> str | None:
    """The format that a name such as `ref.stm`, `stm` or `hyp.ctm.filt` declares."""
    return next((part for part in Path(path).name.lower().split(".")[::-1] if part in FORMATS), None)


def read_utterances(
    path: str | Path, form: str | None = None, optional_words: bool = True
) -> dict[str, Utterance]:
    """A `trn` or a Kaldi `text` file, by id. With no `form`, it is trn if half its lines end in `(id)`."""
    lines = content_lines(path)
    if form is None:
        form = "trn" if 2 * sum(line.endswith(")") for _, line in lines) >= len(lines) else "text"
    utterances: dict[str, Utterance] = {}
    for number, line in lines:
        with located(path, number):
            name, transcript = _trn_line(line, optional_words) if form == "trn" else _text_line(line)
            if name in utterances:
                raise InputError(f"read as {form}, the id '{name}' repeats line {utterances[name].line}")
        utterances[name] = Utterance(transcript, number)
    return utterances


def _trn_line(line: str, optional_words: bool) -> tuple[str, Transcript]:
    found = _REVERSED_ID.match(line[::-1])
    if not found or not found[1].strip():
        raise InputError("a trn line must end with its id in parentheses, as in 'hello world (utt_1)'")
    return found[1][::-1].strip(), parse_transcript(line[: -found.end()], optional_words)


def _text_line(line: str) -> tuple[str, Transcript]:
    name, *tokens = line.split()
    return name, tokens


def format_trn(transcripts: Mapping[str, Sequence[str]]) -> str:
    """The text of a trn file, in which every token reads back as one literal word."""
    return "".join(" ".join([*map(escape, tokens), f"({name})\n"]) for name, tokens in transcripts.items())


def read_stm(path: str | Path) -> list[StmSegment]:
    """The segments in the file's order, ignored regions included."""
    segments = []
    for number, line in content_lines(path):
        fields = line.split()
        with located(path, number):
            if len(fields) < 5:
                raise InputError("an stm line needs recording, channel, speaker, start and end, then words")
            start, end = _seconds(fields[3], "start"), _seconds(fields[4], "end")
            if end < start:
                raise InputError(f"the segment ends at {fields[4]}, before its start at {fields[3]}")
        recording, channel, speaker, _, _, *words = fields
        label = words.pop(0) if words and words[0].startswith("<") and words[0].endswith(">") else ""
        segments.append(StmSegment(recording, channel, speaker, start, end, label, tuple(words), number))
    return segments


def read_ctm(path: str | Path, optional_words: bool = True) -> list[CtmEntry]:
    """The words in the file's order. `<ALT_BEGIN>`, `<ALT>` and `<ALT_END>` rows mark an alternation."""
    entries: list[CtmEntry] = []
    builder = TranscriptBuilder()
    marks = {"<ALT_BEGIN>": builder.begin, "<ALT>": builder.branch, "<ALT_END>": builder.end}
    times: list[tuple[float, float]] = []
    first = 0
    for number, line in content_lines(path):
        fields = line.split()
        first = first if builder.open else number
        with located(path, number):
            _check_ctm_line(fields)
            if fields[4].upper() in marks:
                marks[fields[4].upper()]()
            else:
                builder.items.append(parse_word(fields[4], optional_words))
                if not (builder.open and fields[2:5] == ["*", "*", "@"]):
                    start = _seconds(fields[2], "start")
                    times.append((start, start + _seconds(fields[3], "duration") / 2))
        if not builder.open:
            item = builder.items.pop()
            if times:
                start, middle = min(times)[0], max(middle for _, middle in times)
                entries.append(CtmEntry(fields[0], fields[1], start, middle, item, first))
            times = []
    with located(path, first):
        builder.finish()
    return entries


def ctm_events(path: str | Path) -> Iterator[tuple[int, str, Event | None]]:
    """Each word as an event, with its line and recording. `;; recording ID NAME` lists and names one."""
    names: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if len(fields) == 4 and fields[:2] == [";;", "recording"]:
            yield number, names.setdefault(fields[2], unescaped(fields[3])), None
        elif fields and not fields[0].startswith(";;"):
            with located(path, number):
                _check_ctm_line(fields)
                start, length = _seconds(fields[2], "start"), _seconds(fields[3], "duration")
                try:
                    confidence = float(fields[5]) if fields[5:] and fields[5] != "NA" else 1.0
                except ValueError:
                    raise InputError(
                        f"'{fields[5]}' is no confidence; write a space in a name as %20"
                    ) from None
            word = parse_word(fields[4], optional_words=False)
            if isinstance(word, str):
                event = Event(start, round(start + length, 9), unescaped(word), confidence)
                yield number, names.get(fields[0]) or unescaped(fields[0]), event


def _check_ctm_line(fields: Sequence[str]) -> None:
    if len(fields) < 5:
        raise InputError("a ctm line needs recording, channel, start, duration and a word")


def _seconds(text: str, name: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"the {name} '{text}' is not a number of seconds such as 1.25")
    return seconds
