"""Tables in a box, as sclite draws them."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Row = Sequence[object]


class Table(NamedTuple):
    """Figures that a text report and the page both show."""

    title: str
    header: Row
    rows: Sequence[Row]
    footer: Sequence[Row] = ()


def boxed_tables(tables: Iterable[Table]) -> str:
    return "\n\n".join(boxed_table(*table) for table in tables)


def decimal(value: float, places: int = 2) -> str:
    return "-" if math.isnan(value) else f"{value:.{places}f}"


def boxed_table(title: str, header: Row, rows: Sequence[Row], footer_rows: Sequence[Row] = ()) -> str:
    """A table with no final newline. The first column is aligned left, and the others right."""
    sections = [[[str(cell) for cell in row] for row in part] for part in ([header], rows, footer_rows)]
    columns = zip(*(row for section in sections for row in section), strict=True)
    widths = [max(map(_width, column)) for column in columns]
    inner = max(sum(widths) + 3 * (len(widths) - 1), _width(title))
    widths[0] = inner - sum(width + 3 for width in widths[1:])

    def line(row: list[str]) -> str:
        spaces = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        others = [space + cell for space, cell in zip(spaces[1:], row[1:], strict=True)]
        return f"| {' | '.join([row[0] + spaces[0], *others])} |"

    def rule(mark: str) -> str:
        return f"|{'+'.join(mark * (width + 2) for width in widths)}|"

    edge = "-" * (inner + 2)
    lines = [f",{edge}.", f"| {title.center(inner + len(title) - _width(title))} |", f"|{edge}|"]
    lines.append(line(sections[0][0]))
    for mark, section in zip("-=", sections[1:], strict=True):
        if section:
            lines += [rule(mark), *map(line, section)]
    return "\n".join([*lines, f"`{edge}'"])


def padded(cells: Sequence[str]) -> list[str]:
    """All as wide as the widest."""
    widths = list(map(_width, cells))
    return [cell + " " * (max(widths) - width) for cell, width in zip(cells, widths, strict=True)]


def _width(text: str) -> int:
    """Columns on a terminal, where a Chinese character takes two and a combining accent none."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
