"""One HTML file that needs no other, and no network."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from sedkit.reports.boxes import Row, Table
from sedkit.reports.clip_picture import KEY, LEFT, RIGHT, clip_picture
from sedkit.reports.drawing import Drawing
from sedkit.reports.lanes import Stretch
from sedkit.reports.markup import element, encoded, shown
from sedkit.reports.sound import Sound

MOST_ROWS = 600  # of a table; AudioSet's classes fit
ROWS_IN_VIEW = 16  # the others scroll
LONGEST_CELL = 80
HOW_TO_LISTEN = "Click an event to hear it, or the spectrogram to play from there."


def page(
    title: str, facts: str, figures: Mapping[str, str], sections: Mapping[str, Sequence[Element]]
) -> str:
    """`facts` are the lines of a report's header, and `figures` its headline. Empty sections are left out."""
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    digest = encoded(hashlib.sha256(script.encode()).digest())
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", shown(title)),
        element("style", style),
    )
    filled = {name.lower().replace(" ", "-"): (name, parts) for name, parts in sections.items() if parts}
    links = [element("a", name, href=f"#{key}") for key, (name, _) in filled.items()]
    cards = [element("div", element("b", value), name) for name, value in figures.items()]
    body = element(
        "body",
        element("h1", shown(title)),
        element("p", "\n".join(shown(line, 400) for line in facts.splitlines()), class_="facts"),
        element("div", *cards, class_="cards"),
        element("nav", *(links if len(links) > 1 else ())),
        *(element("section", element("h2", name), *parts, id=key) for key, (name, parts) in filled.items()),
        element("script", script),
    )
    return f"<!doctype html>\n{tostring(element('html', head, body, lang='en'), 'unicode', method='html')}\n"


def note(text: str) -> Element:
    return element("p", text, class_="note")


def tables(parts: Iterable[Table]) -> Element:
    return element("div", *map(_table, parts), class_="tables")


def charts(drawings: Iterable[Drawing]) -> list[Element]:
    """Side by side, as far as they fit. Nothing if there are none."""
    drawn = [element("div", it.svg(), style=f"width: {it.width}px") for it in drawings]
    return [element("div", *drawn, class_="charts")] if drawn else []


def colour_key() -> Element:
    keys = [element("span", element("i", style=f"background: {it}"), name) for name, it in KEY.items()]
    return element("p", *keys, class_="key")


def clip_figure(
    name: str, about: str, stretch: Stretch, sound: Sound | None, lines: Sequence[str] = ()
) -> Element:
    """`lines` go under the picture, in a fixed width."""
    svg, mp3 = clip_picture(name, stretch, sound).svg(), sound and sound.mp3
    svg.append(element("line", y2="100%", class_="playhead"))
    button = [element("button", "Play", type="button")] if mp3 else []
    caption = element("figcaption", *button, element("b", shown(name)), element("span", shown(about, 400)))
    text = [element("pre", "\n".join(shown(line, 2000) for line in lines))] if lines else []
    place = {"data_left": LEFT, "data_right": RIGHT, "data_seconds": float(stretch.end - stretch.start)}
    return element("figure", caption, svg, *text, data_audio=encoded(mp3) if mp3 else None, **place)


def _table(table: Table) -> Element:
    def rows(part: str, cell: str, own: Iterable[Row]) -> Element:
        cells = ([element(cell, shown(it, LONGEST_CELL)) for it in row] for row in own)
        return element(part, *(element("tr", *row) for row in cells))

    count = len(table.rows)
    extent = f" ({f'the first {MOST_ROWS} of ' if count > MOST_ROWS else ''}{count} rows)"
    parts = rows("thead", "th", [table.header]), rows("tbody", "td", table.rows[:MOST_ROWS])
    grid = element("table", *parts, rows("tfoot", "td", table.footer))
    # Text reports shout their titles, as sclite's do.
    title = re.sub(r"\b(?!PSDS)[A-Z]{4,}\b", lambda word: word[0].lower(), table.title)
    return element(
        "div",
        element("h3", shown(title[0].upper() + title[1:]) + (extent if count > ROWS_IN_VIEW else "")),
        element("div", grid),
    )
