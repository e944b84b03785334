"""One clip: its spectrogram, over a lane for each class with references, frame scores and detections."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sedkit.reports.drawing import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    INK,
    PURPLE,
    RED,
    RULE,
    SHADE,
    WHITE,
    Box,
    Dot,
    Drawing,
    Image,
    Line,
    Scale,
    Text,
)
from sedkit.reports.lanes import Lane, Mark, Spike, Stretch
from sedkit.reports.markup import shown
from sedkit.reports.sound import Sound, height_of
from sedkit.scoring.alignment import Kind

WIDTH, LEFT, RIGHT = 1100, 160, 1084
SPECTRUM, BAR, CURVE, GAP = 130, 14, 32, 9  # heights
MOST_MARKS = 60  # in a row; more are drawn as a strip, with no tips
MOST_SPIKES = 150  # in a lane
CELL = 3  # pixels of a strip
CURVE_COLOURS = (BLUE, AMBER, GREY)  # onset or activity, offset, middle
COLOURS = {None: BLUE, Kind.CORRECT: GREEN, Kind.CONFUSION: PURPLE, Kind.MISS: RED, Kind.FALSE_ALARM: RED}
KEY = {
    "correct": GREEN,
    "wrong timing, split or merged": AMBER,
    "wrong class": PURPLE,
    "miss or false alarm": RED,
}


def clip_picture(title: str, stretch: Stretch, sound: Sound | None) -> Drawing:
    drawing, time = Drawing(WIDTH, 0, shown(title, 120)), Scale(stretch.start, stretch.end, LEFT, RIGHT)
    y = 0.0
    if sound:
        drawing.add(Image(LEFT, 0, RIGHT - LEFT, SPECTRUM, sound.jpeg))
        for hertz in (500, 2000, 6000, 16000, 40000, 100000):
            if (height := float(height_of(hertz, sound.top_hz))) < 0.96:
                drawing.add(Text(LEFT - 6, SPECTRUM * (1 - height), f"{hertz / 1000:g} kHz", "end", size=10))
        y = SPECTRUM
    lanes, left_out = stretch.lanes()
    for lane in lanes:
        y = _lane(drawing, lane, time, y + GAP)
    for tick in time.ticks(12):
        drawing.add(
            Line([time(tick)] * 2, [y + 2, y + 7], GREY), Text(time(tick), y + 16, f"{tick:.10g}", "middle")
        )
    drawing.add(Text(LEFT - 22, y + 16, "seconds", "end", size=10))
    if left_out:
        drawing.add(Text(LEFT, y + 34, f"Classes with events that are not drawn: {left_out}"))
    drawing.height = round(y) + (44 if left_out else 26)
    return drawing


def _lane(drawing: Drawing, lane: Lane, time: Scale, top: float) -> float:
    """Returns where the lane ends."""
    curves_top = top + (0 if lane.reference is None else BAR)
    headroom = (26 if lane.detected is None else 16) if lane.spikes else 2
    level = Scale(0, 1, curves_top + headroom + CURVE, curves_top + headroom)
    bottom = level.first + (0 if lane.detected is None else BAR + 2)
    drawing.add(
        Box(LEFT, top, RIGHT - LEFT, bottom - top, SHADE), Line([LEFT, RIGHT], [level(0.5)] * 2, RULE, 0.6)
    )
    drawing.add(Text(8, level(0.5) - (7 if lane.note else 0), shown(lane.name, 18), colour=INK, size=13))
    if lane.note:
        drawing.add(Text(8, level(0.5) + 9, lane.note))
    x = [LEFT, LEFT, *time.all(lane.times), RIGHT, RIGHT]
    for values, colour in zip(lane.curves.T, CURVE_COLOURS, strict=False):
        drawing.add(Line(x, level.all([0, values[0], *values, values[-1], 0]), colour, filled=True))
    _spikes(drawing, lane.spikes, time, level, rows=2 if lane.detected is None else 1)
    for name, marks, y in ("REF", lane.reference, top), ("HYP", lane.detected, bottom - BAR):
        if marks is not None:
            drawing.add(Text(LEFT - 6, y + BAR / 2, name, "end", size=9))
            (_bars if len(marks) <= MOST_MARKS else _strip)(drawing, marks, time, y)
    return bottom


def _spikes(drawing: Drawing, spikes: Sequence[Spike], time: Scale, level: Scale, rows: int) -> None:
    """A name goes in the first row that has room for it, and is always in the tip."""
    free = [0.0] * rows
    for spike in spikes if len(spikes) <= MOST_SPIKES else ():
        x, text, colour = time(spike.time), shown(spike.text, 12), CURVE_COLOURS[spike.curve]
        drawing.add(Dot(x, level(spike.probability), colour, f"{text} at {spike.time:.2f} s"))
        row = next((row for row in range(rows) if x - 3.5 * len(text) >= free[row]), None)
        if row is not None:
            free[row] = x + 3.5 * len(text) + 2
            drawing.add(Text(x, level.last - 8 - 11 * row, text, "middle", colour, 10))


def _bars(drawing: Drawing, marks: Sequence[Mark], time: Scale, y: float) -> None:
    for event, kind in marks:
        x, words = time(event.onset), "" if kind is None else kind.words
        width = max(time(event.offset) - x - 0.5, 2)
        tip = f"{shown(event.label, 40)}, {event.onset:.2f} to {event.offset:.2f} s" + (
            words and f": {words}"
        )
        plays = max(event.onset - time.low, 0.0), min(event.offset, time.high) - time.low
        drawing.add(Box(x, y, width, BAR, COLOURS.get(kind, AMBER), tip, plays))
        if words and width > 5.5 * len(words) + 4:
            drawing.add(Text(x + width / 2, y + BAR / 2, words, "middle", WHITE, 10))


def _strip(drawing: Drawing, marks: Sequence[Mark], time: Scale, y: float) -> None:
    """Events too many to tell apart. Each cell takes the colour of its worst."""
    colours = [BLUE, *KEY.values()]
    worst = np.full((RIGHT - LEFT) // CELL + 1, -1)
    cells = ((time.all([mark.event[:2] for mark in marks]) - LEFT) // CELL).astype(int).tolist()
    for (first, last), mark in zip(cells, marks, strict=True):
        worst[first : last + 1] = np.maximum(
            worst[first : last + 1], colours.index(COLOURS.get(mark.kind, AMBER))
        )
    changes = np.flatnonzero(np.diff(worst, prepend=-2, append=-2)).tolist()
    for first, last in pairwise(changes):
        if worst[first] >= 0:
            drawing.add(Box(LEFT + first * CELL, y, (last - first) * CELL, BAR, colours[worst[first]]))
