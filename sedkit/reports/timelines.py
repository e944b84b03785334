"""REF and HYP timelines of each clip, with a line for every error."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sedkit.reports.boxes import padded
from sedkit.scoring.alignment import EventAlignment, Kind, Side

COLUMNS = 80
PASSAGE = 24  # steps on one timeline, or up to twice as many while waiting for a silence
BLOCK = 1 << 14  # steps made into Python objects at a time
MARKS = "=C<>XSJMF"  # in Kind's order
WORDS = [kind.words for kind in Kind]
LEGEND = "Marks: " + ", ".join(f"{mark} {words}" for mark, words in zip(MARKS, WORDS, strict=True))

Span = tuple[float, float, int]  # onset, offset and class


class Step(NamedTuple):
    """A pair of events, or one with no partner."""

    clip: int
    kind: int
    ref: Span | None
    hyp: Span | None


def timelines(alignment: EventAlignment) -> Iterator[str]:
    """A paragraph for each clip with events. A crowded clip takes several, each on a scale of its own."""
    yield LEGEND
    for passage, is_whole in _passages(_steps(alignment.ref, alignment.hyp)):
        spans = [span for step in passage for span in (step.ref, step.hyp) if span]
        start, end = min(span[0] for span in spans), max(span[1] for span in spans)
        if is_whole:
            start, end = 0.0, float(np.fmax(end, alignment.durations[passage[0].clip]))
        heading = f"id: ({alignment.clips[passage[0].clip]})  {start:.3f} to {end:.3f} s"
        errors = [_error_line(step, alignment.classes) for step in passage if step.kind != Kind.CORRECT]
        yield "\n".join([heading, *_lanes(passage, alignment.classes, start, end), *errors])


def _steps(ref: Side, hyp: Side) -> Iterator[Step]:
    """By clip, then by onset."""
    lone = np.flatnonzero(hyp.partner < 0)
    ref_rows = np.append(np.arange(len(ref.kind)), np.full(len(lone), -1))
    hyp_rows = np.append(ref.partner, lone)
    clip, kind = np.append(ref.events.clip, hyp.events.clip[lone]), np.append(ref.kind, hyp.kind[lone])
    order = np.lexsort((np.append(ref.events.onset, hyp.events.onset[lone]), clip))
    for at in range(0, len(order), BLOCK):
        rows = order[at : at + BLOCK]
        sides = _spans(ref, ref_rows[rows]), _spans(hyp, hyp_rows[rows])
        yield from map(Step, clip[rows].tolist(), kind[rows].tolist(), *sides)


def _spans(side: Side, rows: np.ndarray) -> list[Span | None]:
    events = side.events[rows[rows >= 0]]
    spans = zip(events.onset.tolist(), events.offset.tolist(), events.label.tolist(), strict=True)
    return [next(spans) if row >= 0 else None for row in rows.tolist()]


def _passages(steps: Iterator[Step]) -> Iterator[tuple[list[Step], bool]]:
    """Runs of steps, each with whether it is all of its clip."""
    passage: list[Step] = []
    is_first, sounding_until = True, 0.0
    for step in steps:
        onset, offset, _ = step.ref or step.hyp or (0.0, 0.0, 0)
        is_full = len(passage) >= (PASSAGE if onset >= sounding_until else 2 * PASSAGE)
        if passage and ((is_last := step.clip != passage[0].clip) or is_full):
            yield passage, is_first and is_last
            passage, is_first, sounding_until = [], is_last, 0.0
        passage.append(step)
        sounding_until = max(sounding_until, offset)
    if passage:
        yield passage, is_first


def _lanes(passage: list[Step], classes: Sequence[str], start: float, end: float) -> Iterator[str]:
    scale = COLUMNS / max(end - start, 1e-6)
    lanes: dict[int, list[list[str]]] = defaultdict(lambda: [[" "] * COLUMNS, [" "] * COLUMNS])
    for step in sorted(passage, key=lambda step: step.kind):  # where marks collide, errors show
        for side, span in enumerate((step.ref, step.hyp)):
            if span:
                first = min(math.floor((span[0] - start) * scale), COLUMNS - 1)
                last = min(max(round((span[1] - start) * scale), first + 1), COLUMNS)
                lanes[span[2]][side][first:last] = MARKS[step.kind] * (last - first)
    labels = sorted(lanes)
    *names, blank = padded([*(classes[label] for label in labels), ""])
    for label, name in zip(labels, names, strict=True):
        yield f"{name} REF: |{''.join(lanes[label][0])}|"
        yield f"{blank} HYP: |{''.join(lanes[label][1])}|"


def _error_line(step: Step, classes: Sequence[str]) -> str:
    sides = ("REF", step.ref), ("HYP", step.hyp)
    said = [f"{side} {span[0]:.3f}-{span[1]:.3f} {classes[span[2]]}" for side, span in sides if span]
    return f"  {WORDS[step.kind]:<12} {'  '.join(said)}"
