"""The page's charts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sedkit.reports.curves import PANELS
from sedkit.reports.drawing import BLUE, GREY, INK, PALETTE, RED, RULE, Box, Dot, Drawing, Line, Scale, Text
from sedkit.reports.markup import shown
from sedkit.reports.structure import HISTOGRAMS
from sedkit.scoring.structure import Structure

WIDTH, WIDE = 360, 1100
MOST_POINTS = 400  # of a curve
MOST_NAMED, MOST_BARS = 60, 1000  # classes

Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]


class ClassErrors(NamedTuple):
    """`trained` and `occurrences` count the class in the training sets and in the scored one."""

    name: str
    trained: int
    occurrences: int
    misses: int
    false_alarms: int


def line_chart(
    title: str, curves: Curves, x_label: str, y_label: str, corner: Sequence[float] = ()
) -> Drawing:
    """Axes start at 0, and end at `corner` or past the curves."""
    points = {name: _thinned(np.array(curve, np.float64)) for name, curve in curves.items()}
    right, top = corner or np.hstack([np.zeros((2, 1)), *points.values()]).max(axis=1) * [1, 1.05]
    x, y = Scale(0, right or 1, 52, WIDTH - 16), Scale(0, top or 1, 220, 30)
    drawing = Drawing(WIDTH, 266 + 16 * -(-len(points) // 3), title)
    _frame(drawing, x, y, y_label)
    drawing.add(Text((x.first + x.last) / 2, 250, x_label, "middle"))
    drawing.add(*(Text(x(tick), 232, f"{tick:g}", "middle") for tick in x.ticks(5)))
    for number, ((name, (across, up)), colour) in enumerate(
        zip(points.items(), cycle(PALETTE), strict=False)
    ):
        drawing.add(Line(x.all(across), y.all(up), colour, 1.6, tip=shown(name)))
        if len(across) == 1:
            drawing.add(Dot(x(across[0]), y(up[0]), colour))
        _key(drawing, 22 + 112 * (number % 3), 272 + 16 * (number // 3), name, colour)
    return drawing


def training_charts(history: Sequence[Mapping[str, float]], kept_step: int) -> Iterator[Drawing]:
    steps = [point["step"] for point in history]
    for title, keys in PANELS.items():
        curves = {
            name: (steps, [it[key] for it in history]) for key, name in keys.items() if key in history[0]
        }
        if curves:
            yield line_chart(title.capitalize(), curves, f"step; {kept_step} is kept", "")


def errors_by_count(classes: Sequence[ClassErrors], unit: str) -> Drawing:
    """Figure 3.9 of Wang (2017): rates of errors, over bars of training counts, the most frequent first."""
    ranked = sorted((it for it in classes if it.occurrences), key=lambda it: (-it.trained, it.name))
    ranked = ranked[:: -(-len(ranked) // MOST_BARS) or 1]
    rates = (
        100 * np.array([[it.misses, it.false_alarms] for it in ranked]).T / [it.occurrences for it in ranked]
    )
    # One rare class with many false alarms must not flatten the others.
    y = Scale(0, float(np.clip(1.05 * rates.sum(axis=0).max(), 10, 300)), 220, 30)
    x, bars = Scale(0, len(ranked), 52, WIDE - 70), Scale(0, 1.05 * max(ranked[0].trained, 5), 220, 30)
    is_named, slot = len(ranked) <= MOST_NAMED, x(1) - x(0)
    drawing = Drawing(
        WIDE, 300 if is_named and slot < 90 else 245, f"Errors against training count, in {unit}"
    )
    _frame(drawing, x, y, "percent of the reference")
    drawing.add(*(Text(x.last + 6, bars(tick), f"{tick:g}") for tick in bars.ticks(5)))
    drawing.add(Text(WIDE - 10, 125, "count in training", "middle", turn=90))
    centres = x.all(np.arange(len(ranked)) + 0.5)
    for it, centre in zip(ranked, centres.tolist(), strict=True):
        counts = f"{it.occurrences} here, {it.misses} not found, {it.false_alarms} wrong"
        tip = f"{shown(it.name, 60)}: {it.trained} in training; {counts}"
        drawing.add(
            Box(centre - 0.35 * slot, bars(it.trained), 0.7 * slot, y.first - bars(it.trained), RULE, tip)
        )
        if is_named:
            name = shown(it.name, 14)
            drawing.add(
                Text(centre, 232, name, "middle") if slot >= 90 else Text(centre, 228, name, "end", turn=45)
            )
    if not is_named:
        drawing.add(
            Text(WIDE / 2, 234, "classes, the most frequent first; point at a bar for its name", "middle")
        )
    lines = ("not found", rates[0], BLUE), ("wrongly found", rates[1], RED), ("both", rates.sum(axis=0), INK)
    for number, (name, values, colour) in enumerate(lines):
        drawing.add(Line(centres, y.all(values), colour, 1.6 if is_named else 0.6))
        if is_named:
            drawing.add(
                *(Dot(centre, y(value), colour) for centre, value in zip(centres, values, strict=True))
            )
        _key(drawing, WIDE - 380 + 110 * number, 12, name, colour)
    return drawing


def histogram_rows(sources: Mapping[str, Mapping[str, Structure]], classes: Sequence[str]) -> Drawing:
    """A row of histograms for each class, with the sources' bars side by side, each as a share of its own."""
    pitch, left, panel = 44, 230, 290
    drawing = Drawing(WIDE, 50 + pitch * len(classes), "Temporal structure")
    for column, (title, bins) in enumerate(HISTOGRAMS.values()):
        drawing.add(Text(left + column * panel, 10, title, colour=INK, size=12))
        drawing.add(
            *(
                Text(left + column * panel + 30 * n + 13, 30, it, "middle", size=8)
                for n, it in enumerate(bins)
            )
        )
    for row, label in enumerate(classes):
        base = 40 + pitch * (row + 1) - 6
        drawing.add(
            Text(0, base - 14, shown(label, 18), colour=INK, size=12), Line([0, WIDE], [base] * 2, RULE)
        )
        for number, ((source, structures), colour) in enumerate(
            zip(sources.items(), (BLUE, GREY), strict=False)
        ):
            own = structures.get(label)
            drawing.add(Text(135, base - 21 + 13 * number, (own and own.kind) or "-", colour=colour))
            for column, counts in enumerate(own.histograms().values() if own else ()):
                for at, count in enumerate(counts):
                    height, x = (pitch - 10) * count / max(sum(counts), 1), left + column * panel + 30 * at
                    if count:
                        drawing.add(
                            Box(x + 13 * number, base - height, 12, height, colour, f"{source}: {count}")
                        )
    for number, (source, colour) in enumerate(zip(sources, (BLUE, GREY), strict=False)):
        _key(drawing, 0, 10 + 16 * number, source, colour)
    return drawing


def _frame(drawing: Drawing, x: Scale, y: Scale, y_label: str) -> None:
    drawing.add(
        Text(x.first, 12, drawing.title, colour=INK, size=13), Text(10, 125, y_label, "middle", turn=90)
    )
    for tick in y.ticks(5):
        drawing.add(Line([x.first, x.last], [y(tick)] * 2, RULE if tick else GREY, 0.8))
        drawing.add(Text(x.first - 6, y(tick), f"{tick:g}", "end"))


def _key(drawing: Drawing, x: float, y: float, name: str, colour: str) -> None:
    drawing.add(Box(x, y - 2, 12, 4, colour, shown(name)), Text(x + 16, y, shown(name, 17)))


def _thinned(curve: np.ndarray) -> np.ndarray:
    curve = curve[:, np.isfinite(curve).all(axis=0)]
    count = curve.shape[1]
    return curve[:, np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(int)]
