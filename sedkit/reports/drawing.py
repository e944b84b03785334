"""Pictures as lists of shapes, in pixels from the top left, and their SVG.

matplotlib would cost more than the rest of stage 5, and its pictures cannot be clicked.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike

from sedkit.reports.markup import element, encoded

INK, GREY, RULE, SHADE, WHITE = "#1d2733", "#66717e", "#d9dee4", "#f3f5f8", "#ffffff"
BLUE, AMBER, GREEN, RED, PURPLE = "#2368b5", "#b86a00", "#1c7f5a", "#c9373d", "#8250b8"
PALETTE = (BLUE, "#e08a00", GREEN, RED, PURPLE, "#8a5a3c", "#d95fa6", "#7a8591", "#9aa117", "#1ba7bd")


class Box(NamedTuple):
    """`plays` is the stretch of the picture's audio, in seconds, that a click starts."""

    x: float
    y: float
    width: float
    height: float
    colour: str
    tip: str = ""
    plays: tuple[float, float] | None = None


class Line(NamedTuple):
    """A `filled` line shades the area between itself and the straight way back to its start."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    width: float = 1.0
    filled: bool = False
    tip: str = ""


class Dot(NamedTuple):
    x: float
    y: float
    colour: str
    tip: str = ""


class Text(NamedTuple):
    """`y` is the middle of the line, and `turn` is in degrees against the clock."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = GREY
    size: int = 11
    turn: int = 0


class Image(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    jpeg: bytes


Shape = Box | Line | Dot | Text | Image
FILL_OPACITY, DOT_RADIUS = 0.16, 3


@dataclass
class Drawing:
    width: int
    height: int
    title: str
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def svg(self) -> Element:
        return element(
            "svg",
            *map(_svg_shape, self.shapes),
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width} {self.height}",
            font_family="system-ui, sans-serif",
            role="group",
            aria_label=self.title,
        )


@dataclass(frozen=True)
class Scale:
    """Values from `low` to `high` lie on the pixels from `first` to `last`. Others stick to the ends."""

    low: float
    high: float
    first: float
    last: float

    def __call__(self, value: float) -> float:
        return float(self.all(value))

    def all(self, values: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(values, np.float64), [self.low, self.high], [self.first, self.last])

    def ticks(self, most: int = 6) -> Iterable[float]:
        """Round values: multiples of 1, 2 or 5 times a power of ten."""
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [round(number * step, 12) for number in steps]


def _svg_shape(shape: Shape) -> Element:
    if isinstance(shape, Text):
        turned = f"rotate({-shape.turn} {shape.x:.1f} {shape.y:.1f})" if shape.turn else None
        style = {"fill": shape.colour, "font_size": shape.size, "text_anchor": shape.anchor}
        return element("text", shape.text, x=shape.x, y=shape.y, dy="0.35em", transform=turned, **style)
    if isinstance(shape, Image):
        place = dict(zip(("x", "y", "width", "height"), shape, strict=False))
        source = f"data:image/jpeg;base64,{encoded(shape.jpeg)}"
        return element("image", href=source, preserveAspectRatio="none", **place)
    tips = [element("title", shape.tip)] if shape.tip else []
    if isinstance(shape, Dot):
        return element("circle", *tips, cx=shape.x, cy=shape.y, r=DOT_RADIUS, fill=shape.colour)
    if isinstance(shape, Line):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.column_stack([shape.x, shape.y]).tolist())
        fill = {"fill": shape.colour, "fill_opacity": FILL_OPACITY} if shape.filled else {"fill": "none"}
        return element(
            "polyline", *tips, points=points, stroke=shape.colour, stroke_width=shape.width, **fill
        )
    place = dict(zip(("x", "y", "width", "height"), shape, strict=False))
    if shape.plays:
        place |= {"data_from": shape.plays[0], "data_to": shape.plays[1], "tabindex": 0, "role": "button"}
    return element("rect", *tips, fill=shape.colour, **place)
