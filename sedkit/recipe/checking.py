"""Checking clips against their audio, and sets against each other."""

import logging
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from tqdm import tqdm

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, listed
from sedkit.io.audio import AudioInfo, inspect_audio
from sedkit.io.data_dir import DataDir

logger = logging.getLogger(__name__)

SLACK_SECONDS = 0.5  # what Kaldi forgives a segment for running past its recording
DURATION_SLACK_SECONDS = 0.05
TOUCHING_SECONDS = 1e-6  # segments that overlap by less only touch
QUEUED = 4096  # files: each takes 2 kB while it waits for a thread
ROLES = {"train": 0, "valid": 1, "dev": 2, "test": 3, "eval": 3}  # the lower gives up a clip that leaks


class Fault(NamedTuple):
    set: str
    clip: str
    error: InputError


class Span(NamedTuple):
    start: float
    end: float
    set: str
    clip: Clip


@dataclass(frozen=True)
class Checked:
    """`sets` holds the clips whose audio could be read, with their true durations."""

    sets: dict[str, DataDir]
    audio: dict[str, AudioInfo]
    faults: list[Fault]


def check_sets(sets: Mapping[str, DataDir], allow_commands: bool, threads: int) -> Checked:
    """Decode all the audio. A set is named by its folder."""

    def inspect(source: str) -> AudioInfo | InputError:
        try:
            return inspect_audio(source, allow_commands)
        except InputError as error:
            return error

    sources = list(dict.fromkeys(clip.audio for data in sets.values() for clip in data.clips))
    with ThreadPoolExecutor(threads) as pool:
        turns = (pool.map(inspect, sources[at : at + QUEUED]) for at in range(0, len(sources), QUEUED))
        results = tqdm(chain.from_iterable(turns), "decoding audio", len(sources), leave=False, disable=None)
        found = dict(zip(sources, list(results), strict=True))
    audio = {source: info for source, info in found.items() if isinstance(info, AudioInfo)}
    sound, faults = {}, []
    for name, data in sets.items():
        clips = []
        for clip in data.clips:
            try:
                clips.append(measured(clip, found[clip.audio], data))
            except InputError as error:
                faults.append(Fault(name, clip.id, error))
        sound[name] = replace(data, clips=clips)
        warn_of_oddities(name, clips, audio)
    return Checked(sound, audio, faults + list(leaks(sound, audio)))


def blame(data: DataDir, table: str, clip: Clip, cause: str) -> InputError:
    """An error at the clip's line of a table, if the set was read from tables."""
    line = data.line_of(table, clip.recording if table == "wav.scp" else clip.id)
    if line:
        return line.error(cause)
    return InputError(cause if clip.audio in cause else f"{clip.id if clip.segment else clip.audio}: {cause}")


def measured(clip: Clip, info: AudioInfo | InputError, data: DataDir) -> Clip:
    if isinstance(info, InputError):
        raise blame(data, "wav.scp", clip, str(info))
    duration = info.duration
    if segment := clip.segment:
        if segment.end > duration + SLACK_SECONDS or round(segment.start * info.rate) >= info.frames:
            raise blame(
                data, "segments", clip, f"it runs to {segment.end:g} s, but the audio lasts {duration:g} s"
            )
        duration = round(min(segment.end, duration) - segment.start, 9)
    if clip.duration is not None and abs(clip.duration - duration) > DURATION_SLACK_SECONDS:
        raise blame(data, "utt2dur", clip, f"the audio lasts {duration:g} s, not {clip.duration:g} s")
    if late := [event for event in clip.labels.events or () if event.onset > duration + SLACK_SECONDS]:
        cause = f"{late[0].label} starts at {late[0].onset:g} s, but the clip lasts {duration:g} s"
        raise blame(data, "events", clip, cause)
    return replace(clip, duration=duration)


def warn_of_oddities(name: str, clips: list[Clip], audio: Mapping[str, AudioInfo]) -> None:
    def runs_over(clip: Clip) -> bool:
        return any(e.offset > (clip.duration or 0) + DURATION_SLACK_SECONDS for e in clip.labels.events or ())

    oddities = {
        "have an event that ends after the audio": [clip.id for clip in clips if runs_over(clip)],
        "are labelled but digitally silent": [c.id for c in clips if c.labels.tags and audio[c.audio].silent],
    }
    for what, ids in oddities.items():
        if ids:
            logger.warning("%s: %d clips %s, and are kept as given: %s", name, len(ids), what, listed(ids, 3))


def family(name: str) -> str:
    """The last word of a set's name that tells its role. train_weak and train_more may share audio."""
    words = re.split(r"[\W_]", name.rstrip("/").rpartition("/")[2])
    return next((word for word in reversed(words) if word in ROLES), name)


def leaks(sets: Mapping[str, DataDir], audio: Mapping[str, AudioInfo]) -> Iterator[Fault]:
    """Clips that share decoded audio with a set of another family. Training sets take the blame, then dev."""
    families = sorted(dict.fromkeys(map(family, sets)), key=lambda role: -ROLES.get(role, 3))
    taken: dict[str, list[Span]] = defaultdict(list)  # by digest; starts and ends both rise

    def spans(role: str) -> Iterator[tuple[str, Span]]:
        for name in (name for name in sets if family(name) == role):
            for clip in (clip for clip in sets[name].clips if not audio[clip.audio].silent):
                start = clip.segment.start if clip.segment else 0.0
                yield audio[clip.audio].digest, Span(start, start + (clip.duration or 0), name, clip)

    for role in families:
        for digest, span in spans(role):
            others = taken.get(digest, [])
            before = bisect_left(others, span.end - TOUCHING_SECONDS, key=lambda other: other.start)
            if before and (kept := others[before - 1]).end > span.start + TOUCHING_SECONDS:
                cause = f"'{span.clip.id}' of {span.set} has the audio of '{kept.clip.id}' of {kept.set}"
                yield Fault(
                    span.set, span.clip.id, blame(sets[span.set], "wav.scp", span.clip, f"a leak: {cause}")
                )
        if role != families[-1]:  # the last is the largest, and nothing gives way to it
            for digest, span in spans(role):
                taken[digest].append(span)
            taken.update({digest: list(outermost(own)) for digest, own in taken.items()})


def outermost(spans: list[Span]) -> Iterator[Span]:
    """In order, without those that lie inside an earlier one."""
    reach = 0.0
    for span in sorted(spans, key=lambda span: span.start):
        if span.end > reach:
            reach = span.end
            yield span


def summary(name: str, data: DataDir) -> str:
    levels: dict[str, int] = defaultdict(int)
    for clip in data.clips:
        levels[clip.labels.level or "no labels"] += 1
    hours = sum(clip.duration or 0 for clip in data.clips) / 3600
    known = ", ".join(f"{count} with {level}" for level, count in levels.items())
    absent = f"; {len(data.missing)} more are missing" if data.missing else ""
    return f"{name}: {len(data.clips)} clips, {hours:.2f} h, {known}{absent}"
