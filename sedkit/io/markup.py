"""sclite's notation inside a transcript: `{ a / b / @ }`, `(optional)`, `word;tag` and `\\` escapes."""

import re
from collections.abc import Sequence

from sedkit.core.errors import InputError
from sedkit.core.transcripts import Alternation, Item, OptionalWord
from sedkit.io.kaldi_tables import escaped

NO_WORD = Alternation(((),))
MAX_DEPTH = 50

_MARKED = re.compile(r"[\\{}(;@*]")
_PIECE = re.compile(r"(?:\\.?|[^\\{}/])+|[{}/]")
_UNTAGGED = re.compile(r"(?:\\.?|[^\\;])*")
_NEEDS_ESCAPE = re.compile(r"[\\{};]|^\((?=.*\)$)|^@$|(?<=.)\*$")


def escape(token: str) -> str:
    """The token as one literal word. A space is `%20`, as in a data directory's `text`."""
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", escaped(token))


def parse_word(text: str, optional_words: bool) -> Item:
    if not _MARKED.search(text):
        return text
    text = _UNTAGGED.findall(text)[0] or text  # a lone `;` is punctuation
    if text == "@":
        return NO_WORD
    word = re.sub(r"\\(.)|(?<=.)\*$", r"\1", text)  # sclite drops a final star
    if optional_words and len(word) > 2 and text[0] == "(" and word[-1] == ")":
        return OptionalWord(word[1:-1])
    return word


class TranscriptBuilder:
    """Collects items while alternations open, branch and close."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.open: list[tuple[list[Item], list[tuple[Item, ...]]]] = []  # the items around, the branches

    def begin(self) -> None:
        if len(self.open) == MAX_DEPTH:
            raise InputError(f"alternations are nested more than {MAX_DEPTH} deep")
        self.open.append((self.items, []))
        self.items = []

    def branch(self) -> None:
        if not self.open:
            raise InputError("an alternation goes on or ends here, but none has begun")
        if not self.items:
            raise InputError("an alternation has an empty branch; write @ for no word")
        self.open[-1][1].append(tuple(self.items))
        self.items = []

    def end(self) -> None:
        self.branch()
        self.items, branches = self.open.pop()
        self.items.append(Alternation(tuple(branches)))

    def finish(self) -> Sequence[Item]:
        if self.open:
            raise InputError("an alternation is never closed")
        return self.items


def parse_transcript(text: str, optional_words: bool = True) -> Sequence[Item]:
    """Braces need no spaces around them. A slash is part of a word except between braces."""
    if not _MARKED.search(text):
        return text.split()
    builder = TranscriptBuilder()
    for field in text.split():
        word = ""
        for piece in [*_PIECE.findall(field), ""]:
            if piece not in ("{", "}", "") and (piece != "/" or not builder.open):
                word += piece
                continue
            if word:
                builder.items.append(parse_word(word, optional_words))
                word = ""
            if piece:
                {"{": builder.begin, "/": builder.branch, "}": builder.end}[piece]()
    return builder.finish()
