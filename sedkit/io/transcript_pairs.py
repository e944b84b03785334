"""A reference file and a hypothesis file, paired up utterance by utterance."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sedkit.core.errors import InputError, suggestion
from sedkit.core.transcripts import Item, Transcript
from sedkit.io.markup import parse_transcript
from sedkit.io.transcripts import (
    CtmEntry,
    StmSegment,
    located,
    named_format,
    read_ctm,
    read_stm,
    read_utterances,
)

NOTHING_TO_SCORE = "the reference has no utterances to score against"


@dataclass(slots=True)
class Pairing:
    """Everything is keyed by the reference's ids. `hypothesis` lacks those that the system left out."""

    reference: dict[str, Transcript] = field(default_factory=dict)
    hypothesis: dict[str, Transcript] = field(default_factory=dict)
    speakers: dict[str, str] = field(default_factory=dict)
    notes: dict[str, dict[str, str]] = field(default_factory=dict)  # an stm segment's label, file, channel


def read_pair(
    reference: Path,
    hypothesis: Path,
    reference_format: str | None = None,
    hypothesis_format: str | None = None,
    fold_case: bool = True,
    optional_words: bool = True,
) -> Pairing:
    """A format that is not given comes from the file's name, or else from the other file or the content."""
    forms = reference_format or named_format(reference), hypothesis_format or named_format(hypothesis)
    timed = forms in [("stm", "ctm"), ("stm", None), (None, "ctm")]
    if not timed and {"stm", "ctm"} & set(forms):
        raise InputError(
            f"cannot score {hypothesis} ({forms[1] or 'trn or text'}) against {reference} "
            f"({forms[0] or 'trn or text'}): an stm reference goes with a ctm hypothesis, in that order"
        )
    if timed:
        return _pair_by_time(reference, hypothesis, fold_case, optional_words)
    expected = read_utterances(reference, forms[0], optional_words)
    if not expected:
        raise InputError.at(reference, None, NOTHING_TO_SCORE)
    pairing = Pairing({name: utterance.transcript for name, utterance in expected.items()})
    spellings = defaultdict(list)
    for name in expected:
        spellings[name.lower()].append(name)
        pairing.speakers[name] = speaker_in(name.lower() if fold_case else name)
    for name, (transcript, line) in read_utterances(hypothesis, forms[1], optional_words).items():
        matches = [name] if name in expected else spellings[name.lower()]
        if len(matches) != 1:
            cause = f"the id '{name}' is not in {reference}{suggestion(name, expected)}"
            raise InputError.at(hypothesis, line, cause)
        if matches[0] in pairing.hypothesis:
            raise InputError.at(hypothesis, line, f"this is a second line for the id '{matches[0]}'")
        pairing.hypothesis[matches[0]] = transcript
    return pairing


def speaker_in(name: str) -> str:
    """As `sclite -i rm` has it: the id up to its first `-`, or else up to its first `_`."""
    found = re.match(r"([^-]+)-|([^_]+)_", name)
    return found[1] or found[2] if found else "all"


def _pair_by_time(reference: Path, hypothesis: Path, fold_case: bool, optional_words: bool) -> Pairing:
    fold = str.lower if fold_case else str
    tracks: dict[tuple[str, str], list[StmSegment]] = defaultdict(list)
    for segment in read_stm(reference):
        tracks[fold(segment.recording), fold(segment.channel)].append(segment)
    if all(segment.ignored for segments in tracks.values() for segment in segments):
        raise InputError.at(reference, None, NOTHING_TO_SCORE)
    heard: dict[tuple[str, str], list[CtmEntry]] = defaultdict(list)
    for entry in read_ctm(hypothesis, optional_words):
        track = fold(entry.recording), fold(entry.channel)
        if track not in tracks:
            advice = suggestion(" ".join(track), map(" ".join, tracks))
            cause = f"recording '{entry.recording}', channel '{entry.channel}' is not in {reference}{advice}"
            raise InputError.at(hypothesis, entry.line, cause)
        heard[track].append(entry)

    pairing = Pairing()
    turns: Counter[str] = Counter()
    for track, segments in tracks.items():
        segments.sort(key=lambda segment: segment.start)
        for segment, words in zip(segments, _share_out(heard[track], segments), strict=True):
            if segment.ignored:
                continue
            speaker = fold(segment.speaker)
            name = f"{speaker}-{turns[speaker]:03d}"
            turns[speaker] += 1
            with located(reference, segment.line):
                pairing.reference[name] = parse_transcript(" ".join(segment.words), optional_words)
            if heard[track]:
                pairing.hypothesis[name] = words
            pairing.speakers[name] = speaker
            pairing.notes[name] = {"Labels": fold(segment.label), "File": track[0], "Channel": track[1]}
    return pairing


def _share_out(entries: list[CtmEntry], segments: list[StmSegment]) -> list[list[Item]]:
    """A segment takes words until one's midpoint reaches its end. The last one takes all that remain."""
    # sclite keeps the ends in single precision, which decides where a word centred on one goes.
    ends = np.array([segment.end for segment in segments], np.float32).tolist()
    shares: list[list[Item]] = [[] for _ in segments]
    index = 0
    for entry in sorted(entries, key=lambda entry: entry.start):
        while index < len(segments) - 1 and entry.middle >= ends[index]:
            index += 1
        shares[index].append(entry.item)
    return shares
