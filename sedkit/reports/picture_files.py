"""A drawing as a PNG, PDF or SVG file."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.patches import Circle, Rectangle

from sedkit.io.files import replacing
from sedkit.reports.drawing import DOT_RADIUS, FILL_OPACITY, Box, Dot, Drawing, Line, Shape, Text

POINTS_PER_INCH = 72  # one point stands for one of the drawing's pixels
ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def save_drawing(drawing: Drawing, path: Path) -> None:
    """With its title above it, in the format that the name ends in."""
    margin = 32
    figure = Figure(figsize=(drawing.width / POINTS_PER_INCH, (drawing.height + margin) / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    title = Text(drawing.width / 2, -margin / 2, drawing.title, "middle", "black", 14)
    for depth, shape in enumerate([*drawing.shapes, title]):
        _draw(axes, shape, depth)
    axes.set(xlim=(0, drawing.width), ylim=(drawing.height, -margin))
    axes.set_axis_off()
    with replacing(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=1.5 * POINTS_PER_INCH)


def _draw(axes: Axes, shape: Shape, depth: int) -> None:
    if isinstance(shape, Text):
        text = axes.text(shape.x, shape.y, shape.text, color=shape.colour, zorder=depth, parse_math=False)
        text.set(
            ha=ALIGNMENTS[shape.anchor], va="center_baseline", rotation=shape.turn, rotation_mode="anchor"
        )
        text.set_fontsize(0.92 * shape.size)  # its font is wider than a browser's
    elif isinstance(shape, Line):
        axes.plot(shape.x, shape.y, color=shape.colour, linewidth=shape.width, zorder=depth)
        if shape.filled:
            axes.fill(shape.x, shape.y, color=shape.colour, alpha=FILL_OPACITY, linewidth=0, zorder=depth)
    elif isinstance(shape, Dot):
        axes.add_artist(Circle((shape.x, shape.y), DOT_RADIUS, facecolor=shape.colour, zorder=depth))
    elif isinstance(shape, Box):
        corner = shape.x, shape.y
        axes.add_artist(Rectangle(corner, shape.width, shape.height, facecolor=shape.colour, zorder=depth))
    else:
        extent = shape.x, shape.x + shape.width, shape.y + shape.height, shape.y
        axes.imshow(imread(io.BytesIO(shape.jpeg), "jpeg"), extent=extent, aspect="auto", zorder=depth)
