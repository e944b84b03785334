"""The text tables of a data directory: a key, then fields, on each line."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from sedkit.core.errors import InputError, suggestion
from sedkit.io.files import read_text, write_text


def escaped(name: str) -> str:
    """A name as one field: white space and % are written as in a URL, and `unescaped` undoes that."""
    return re.sub(r"[\s%]", lambda found: quote(found[0]), name)


unescaped = unquote


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Rows are sorted by key in C order, as Kaldi wants. Those of one key keep their order."""
    lines = sorted(([str(field) for field in row] for row in rows), key=lambda fields: fields[0])
    write_text(path, "".join(" ".join(fields) + "\n" for fields in lines))


@dataclass(frozen=True, slots=True)
class Line:
    path: Path
    number: int
    key: str
    rest: str

    def error(self, cause: str) -> InputError:
        return InputError.at(self.path, self.number, cause)

    def fields(self, form: str) -> list[str]:
        """The fields after the key, which must be as many as `form` names."""
        fields = self.rest.split()
        if len(fields) != len(form.split()):
            hint = "; write a space inside a name as %20" if len(fields) > len(form.split()) else ""
            raise self.error(f"expected `id {form}`, but found {len(fields) + 1} fields{hint}")
        return fields

    def seconds(self, text: str) -> float:
        try:
            if 0 <= float(text) < math.inf:
                return float(text)
        except ValueError:
            pass
        raise self.error(f"'{text}' is not a number of seconds")


def read_lines(
    path: Path, problems: list[InputError], known: Collection[str] | None = None, unique: bool = True
) -> Iterator[Line]:
    """No lines if the file is absent. Those with a repeated or unknown key go to `problems` instead."""
    seen: dict[str, int] = {}
    for number, text in enumerate(read_text(path).split("\n") if path.exists() else (), 1):
        if not (parts := text.split(None, 1)):
            continue
        line = Line(path, number, parts[0], parts[1].strip() if parts[1:] else "")
        if known is not None and line.key not in known:
            hint = "" if problems else suggestion(line.key, known)  # slow on large sets, so only once
            problems.append(line.error(f"'{line.key}' is not a clip of this directory{hint}"))
        elif unique and seen.setdefault(line.key, number) != number:
            problems.append(line.error(f"'{line.key}' is already on line {seen[line.key]}"))
        else:
            yield line


def missing_clips(labels: str | Path, problems: list[InputError] | None = None) -> list[str]:
    """The clips of a data directory's set that have no usable audio. Other labels list none."""
    if not Path(labels, "wav.scp").is_file():
        return []
    lines = read_lines(Path(labels, "missing"), [] if problems is None else problems)
    return [unescaped(line.key) for line in lines]


@dataclass(frozen=True, slots=True)
class Collecting:
    """A `with` block whose error is noted, so that one reading finds every problem."""

    problems: list[InputError]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, InputError):
            self.problems.append(error)
        return isinstance(error, InputError)
