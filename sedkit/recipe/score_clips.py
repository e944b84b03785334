"""The clips on a set's page: which ones, which part of each, and their sound."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, listed
from sedkit.core.events import Event
from sedkit.io.audio import read_audio
from sedkit.recipe.scored_set import ScoredSet
from sedkit.reports.lanes import Mark, Stretch
from sedkit.reports.page import HOW_TO_LISTEN, clip_figure, colour_key, note
from sedkit.reports.sclite import aligned_lines
from sedkit.reports.sound import Sound, sound_of
from sedkit.scoring.alignment import Kind, Side
from sedkit.scoring.tags import THRESHOLD

logger = logging.getLogger(__name__)

WORST, TYPICAL = 6, 4  # clips
LONGEST = 20.0  # seconds of each
MOST_STEPS = 300  # of a token alignment

ROWS = "REF is the reference, HYP the detections, and the curve the frame score from 0 to 1."


def clip_sections(scored: ScoredSet) -> dict[str, list[Element]]:
    clips, errors, has_content = ranking(scored)
    order, figures = np.argsort(-errors, kind="stable"), Figures(scored, clips)
    worst = [row for row in order[: min(WORST, -(-len(order) // 2))].tolist() if errors[row] > 0]
    # A silent clip that is left silent would show nothing.
    sounding = [row for row in order.tolist() if has_content[row]]
    nearest_middle = sorted(range(len(sounding)), key=lambda place: abs(place - len(sounding) / 2))
    typical = [sounding[place] for place in nearest_middle if sounding[place] not in worst][:TYPICAL]
    first, measure = ("Worst clips", "errors") if scored.level else ("Busiest clips", "detections")
    chosen = {
        first: (f"Those with the most {measure}.", worst),
        "Typical clips": (f"Those with the median number of {measure}.", typical),
    }
    key = [colour_key()] if scored.alignment else []
    sections = {
        title: [note(f"{why} {ROWS} {HOW_TO_LISTEN}"), *key, *map(figures.of, rows)]
        for title, (why, rows) in chosen.items()
        if rows
    }
    if figures.unheard:
        logger.warning("  the report on %s lacks some audio: %s", scored.name, figures.unheard[0])
    return sections


def ranking(scored: ScoredSet) -> tuple[Sequence[Clip], np.ndarray, Sequence[bool]]:
    """The clips that the strongest labels cover, how wrong each is, and whether it holds anything."""
    if not scored.level:
        found = np.array([len(scored.detected[scored.names[clip.id]]) for clip in scored.data.clips])
        return scored.data.clips, found, (found > 0).tolist()
    clips = scored.having(scored.level)
    if scored.alignment:
        errors = scored.alignment.by_clip().errors
    elif scored.tokens:
        errors = np.array([one.counts.errors for one in scored.tokens.alignments])
    else:
        clips, errors = scored.having("tags"), np.abs(np.subtract(*scored.tag_arrays)).sum(axis=1)
    return clips, errors, [bool(clip.labels.tags) for clip in clips]


@dataclass
class Figures:
    """`clips` are in the order of the rows of the set's strongest score."""

    scored: ScoredSet
    clips: Sequence[Clip]

    def __post_init__(self) -> None:
        self.unheard: list[InputError] = []

    def of(self, row: int) -> Element:
        scored, clip = self.scored, self.clips[row]
        name, duration = scored.names[clip.id], clip.duration or 0.0
        detected, reference = [Mark(event) for event in scored.detected[name]], None
        about, lines, notes = [], [], {}
        if alignment := scored.alignment:
            reference, detected = (
                marks(side, row, alignment.classes) for side in (alignment.ref, alignment.hyp)
            )
            about = [f"Reference: {summary(reference)}.", f"Detections: {summary(detected)}."]
        elif scored.tokens:
            counts = (own := scored.tokens.alignments[row]).counts
            edits = f"{counts.substitutions} substituted, {counts.deletions} deleted"
            about = [f"{counts.words} tokens: {edits}, {counts.insertions} inserted."]
            lines = aligned_lines(own, MOST_STEPS)
        elif scored.level:
            notes = self.tag_notes(row)
            about = [f"Tags: {listed(sorted(clip.labels.tags or ())) or 'none'}."]
        start, end = busiest([*detected, *(reference or ())], duration)
        if end - start < duration:
            about.append(f"Showing {end - start:g} s of {duration:g}.")
        if not (sound := self.sound(clip, start, end)):
            about.append("Its audio could not be read.")
        stretch = Stretch(start, end, scored.scores(clip), scored.vocabulary, detected, reference, notes)
        return clip_figure(name, " ".join(about), stretch, sound, lines)

    def tag_notes(self, row: int) -> dict[str, str]:
        truth, values = (array[row] for array in self.scored.tag_arrays)
        classes = self.scored.vocabulary.classes
        return {
            classes[column]: f"{'tagged' if truth[column] else 'not tagged'}, scores {values[column]:.2f}"
            for column in np.flatnonzero(truth | (values >= THRESHOLD))
        }

    def sound(self, clip: Clip, start: float, end: float) -> Sound | None:
        """Scoring needs no audio, so a corpus that has gone costs only the spectrograms."""
        zero = clip.segment.start if clip.segment else 0.0
        allowed = self.scored.plan.settings.data.allow_commands
        try:
            samples, rate = read_audio(clip.audio, zero + start, zero + end, allowed)
        except InputError as error:
            self.unheard.append(error)
            return None
        return sound_of([samples], rate, end - start)


def marks(side: Side, clip: int, classes: Sequence[str]) -> list[Mark]:
    events, kinds = side.events[rows := side.rows_of(clip)], side.kind[rows]
    columns = (column.tolist() for column in (events.onset, events.offset, events.label, kinds))
    return [
        Mark(Event(on, off, classes[label]), Kind(kind))
        for on, off, label, kind in zip(*columns, strict=True)
    ]


def summary(own: Sequence[Mark]) -> str:
    counts = Counter(mark.kind for mark in own)
    return ", ".join(f"{counts[kind]} {kind.words}" for kind in Kind if counts[kind]) or "none"


def busiest(own: Sequence[Mark], duration: float) -> tuple[float, float]:
    """The stretch in which the most errors start or, if there are none, the most events."""
    lead = 1.0  # seconds shown before the first of them
    onsets = np.sort([it.event.onset for it in own if it.kind] or [it.event.onset for it in own] or [0.0])
    best = np.argmax(np.searchsorted(onsets, onsets + LONGEST - 2 * lead) - np.arange(len(onsets)))
    start = max(min(math.floor(onsets[best] - lead), duration - LONGEST), 0.0)
    return start, duration if start + LONGEST >= duration - 1e-9 else start + LONGEST
