"""Praat's TextGrids, in their long and short text forms.

Both are one stream of numbers and quoted texts, and Praat takes all other words for comments. Reading them
so gives each error its line, and notices a file that is cut off, which line-by-line parsers pass as whole.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from sedkit.core.errors import InputError, listed
from sedkit.core.events import Event
from sedkit.io.clip_names import recording_name
from sedkit.io.table_rows import Table, timed_table

_WORD = re.compile(r'"[^"]*(?:""[^"]*)*"|!.*|\[[\d ]*\]|[^\s"=]+|"')


class _Values:
    """The numbers and texts in turn. `line` is that of the last one taken."""

    def __init__(self, path: str | Path, text: str) -> None:
        self.path, self.line = path, 1
        self.rest = self._scan(text)

    def _scan(self, text: str) -> Iterator[str]:
        position = 0
        for word in _WORD.finditer(text):
            if word[0][0] in '"+-.0123456789':
                self.line += text.count("\n", position, word.start())
                position = word.start()
                yield word[0]

    def error(self, cause: str) -> InputError:
        return InputError.at(self.path, self.line, cause)

    def _take(self) -> str:
        if (word := next(self.rest, None)) is None:
            raise self.error("the TextGrid ends before all that it announces; it may be cut off")
        return word

    def text(self) -> str:
        if len(word := self._take()) < 2 or word[0] != '"':
            raise self.error(f"expected a text in quotation marks, but found {word[:40]}")
        return " ".join(word[1:-1].replace('""', '"').split("\n")).strip()

    def number(self) -> float:
        word = self._take()
        try:
            return float(word)
        except ValueError:
            raise self.error(f"expected a number such as 1.25, but found {word[:40]}") from None

    def size(self) -> range:
        if not ((size := self.number()).is_integer() and size >= 0):
            raise self.error(f"expected a number of tiers, intervals or points, but found {size:g}")
        return range(int(size))


def textgrid_table(path: str | Path, text: str) -> Table:
    """Each interval that has a text is an event, and each such point is one of zero length."""
    values, name = _Values(path, text), recording_name(path)
    if not re.match(r'\s*(File type *= *)?"ooTextFile', text) or values.text() + values.text() not in (
        "ooTextFileTextGrid",
        "ooTextFile shortTextGrid",
    ):
        raise values.error("this is not a TextGrid as Praat's 'Save as text file' writes it")
    values.number(), values.number()
    events: list[tuple[int, str, Event | None]] = [(1, name, None)]
    tiers: list[tuple[str, set[str]]] = []
    for _ in values.size():
        if (kind := values.text()) not in ("IntervalTier", "TextTier"):
            raise values.error(f"expected an IntervalTier or a TextTier, but found '{kind[:40]}'")
        tiers.append((values.text(), set()))
        values.number(), values.number()
        for _ in values.size():
            onset, line = values.number(), values.line
            offset = values.number() if kind == "IntervalTier" else onset
            if label := values.text():
                events.append((line, name, Event(onset, offset, label)))
                tiers[-1][1].add(label)
    if next(values.rest, None):
        raise values.error("the TextGrid goes on after all the tiers and intervals that it announces")
    return timed_table(path, events, tier_notes(tiers))


def tier_notes(tiers: list[tuple[str, set[str]]]) -> list[str]:
    """Tiers of words and of phones give one mixed list of classes. A tier for each class is no surprise."""
    used = [(name, labels) for name, labels in tiers if labels]
    if len(used) < 2 or all(len(labels) == 1 and name.startswith(min(labels)) for name, labels in used):
        return []
    return [f"the texts of every tier are read as classes: {listed([name for name, _ in used])}"]
