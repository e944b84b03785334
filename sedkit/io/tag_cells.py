"""Splitting cells of tags or tokens, when commas join them and class names hold commas too."""

import re
from collections.abc import Collection, Sequence

from sedkit.core.tokens import split_token
from sedkit.io.kaldi_tables import unescaped
from sedkit.io.table_columns import MISSING

NOTHING = frozenset(["none", "nocall", "-", "–", "—"])


def split_tags(cells: Sequence[str], classes: Collection[str] = ()) -> list[list[str]]:
    """The tags in each cell. A name in `classes` is always kept whole.

    Elsewhere a bare comma, a semicolon or a line break parts two tags. A comma and a space may too
    (`dog, cat`) or may lie within a name (`Air horn, truck horn`), and the rest of the column decides.
    """
    known = {tuple(_pieces(name, "[,;\n]")): name for name in classes}
    longest = max(map(len, known), default=1)
    distinct = {cell: _without_brackets(cell) for cell in cells if not _is_empty(cell, classes)}
    chunks = {cell: _pieces(text, "[;\n]|,(?! )") for cell, text in distinct.items()}
    alone = {chunk.casefold() for pieces in chunks.values() for chunk in pieces}
    alone |= {name.casefold() for name in classes}
    bare_commas = any(re.search(",[^ ]", text) for text in distinct.values())

    def names_in(chunk: str) -> list[str]:
        parts = _pieces(chunk, ",")
        if len(parts) < 2 or any(part.casefold() in alone for part in parts):
            return _join_known(parts, known, longest)
        like_audioset = parts[0][0].isupper() and all(part[0].islower() for part in parts[1:])
        joined = _join_known(parts, known, longest)
        return [chunk] if joined == parts and (bare_commas or like_audioset) else joined

    tags = {}
    for cell, text in distinct.items():
        by_classes = _join_known(_pieces(text, "[,;\n]"), known, longest)
        all_known = all(name in classes for name in by_classes)
        tags[cell] = by_classes if all_known else [name for chunk in chunks[cell] for name in names_in(chunk)]
    return [tags.get(cell, []) for cell in cells]


def split_sequences(cells: Sequence[str], classes: Collection[str] = ()) -> list[list[str]]:
    """The tokens in each cell, parted by spaces or, if the column has any, by commas, semicolons or `>`."""
    texts = ["" if _is_empty(cell, classes) else _without_brackets(cell) for cell in cells]
    if any(split_token(text)[1] for text in texts):  # a boundary's ending also ends its class's name
        parted = [re.sub(r"(:on|:mid|:off)[\s,;>]+", "\\1\n", text) for text in texts]
        return [list(map(unescaped, _pieces(text, "\n"))) for text in parted]
    marked = any(re.search("[,;>]", text) for text in texts if text not in classes)
    separator = "[,;\n]|-?>" if marked else r"\s"
    known = {tuple(_pieces(name, separator)): name for name in classes}
    longest = max(map(len, known), default=1)
    rows = [_pieces(text, separator) for text in texts]
    alone = {token for row in rows for token in row}

    def words(token: str) -> list[str]:
        """`Owl Wren` is two tokens even among commas, if each stands alone elsewhere."""
        return token.split() if token not in classes and alone.issuperset(token.split()) else [token]

    rows = [[unescaped(word) for token in row for word in words(token)] for row in rows]
    return [_join_known(row, known, longest) for row in rows]


def _is_empty(cell: str, classes: Collection[str]) -> bool:
    return (cell in MISSING or cell.casefold() in NOTHING) and cell not in classes


def _pieces(text: str, separator: str) -> list[str]:
    return [piece for piece in map(str.strip, re.split(separator, text)) if piece]


def _without_brackets(cell: str) -> str:
    """pandas writes a list as `['Dog', 'Cat']`."""
    if re.fullmatch(r"""\[(['"].*['"])?\]""", cell):
        return ",".join(name for _, name in re.findall(r"""(['"])(.*?)\1""", cell))
    return cell


def _join_known(parts: Sequence[str], known: dict[tuple[str, ...], str], longest: int) -> list[str]:
    """Put together each run of parts that spells a known name, the longest first."""
    names, start = [], 0
    while start < len(parts):
        runs = (tuple(parts[start : start + length]) for length in range(longest, 0, -1))
        run = next((run for run in runs if run in known), (parts[start],))
        names.append(known.get(run, run[0]))
        start += len(run)
    return names
