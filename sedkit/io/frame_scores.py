"""A system's frame scores: a folder with a table for each clip, or the scores.scp that stage 4 writes."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sedkit.core.errors import InputError, listed
from sedkit.core.grid import FrameGrid
from sedkit.io.archives import Archive
from sedkit.io.clip_names import match_names
from sedkit.io.delimited import possible_headers, split_rows
from sedkit.io.files import read_text
from sedkit.io.kaldi_tables import missing_clips, unescaped
from sedkit.io.table_columns import roles_from_header
from sedkit.io.table_rows import Table, class_in, format_rows, guarded

DURATIONS = "durations.tsv"  # stage 4 writes it beside scores.scp
SUFFIXES = (".tsv", ".csv")
TIME_SLACK = 1e-4  # seconds by which a frame may miss the end of the one before
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # but not a spreadsheet's error, such as #REF!


@dataclass(frozen=True, slots=True)
class TimedScores:
    """`values` is (frames, classes), and `edge_times` has one time more than there are frames."""

    values: NDArray[np.floating]
    edge_times: NDArray[np.float64]
    duration: float


def format_durations(durations: Mapping[str, float]) -> str:
    return format_rows(
        [("filename", "duration"), *((guarded(name), str(it)) for name, it in durations.items())]
    )


def read_frame_scores(
    path: Path, durations: Mapping[str, float], source: str
) -> tuple[Sequence[str], dict[str, TimedScores]]:
    """The classes, and the scores under the names that `durations` has from the labels at `source`."""
    if path.is_dir():
        return _read_folder(path, durations, source)
    if path.suffix != ".scp":
        path.stat()  # says so if it is missing
        raise InputError.at(path, None, "expected a scores.scp, or a folder with a score table for each clip")
    archive = Archive(path)
    classes, grid = _described(path)
    lines = {unescaped(key): line for line, key in enumerate(archive, 1)}
    names, scores = match_names(path, lines, durations, source, missing_clips(source)), {}
    for key in (key for key in archive if unescaped(key) in names):
        values, name = np.asarray(archive[key]), names[unescaped(key)]
        if values.shape[1] != len(classes):
            cause = f"'{key}' has {values.shape[1]} columns for {len(classes)} classes"
            raise InputError.at(path, None, f"{cause}; PSDS needs class activity, which a token model lacks")
        if not np.isfinite(values).all():
            raise InputError.at(path, None, f"'{key}' has values that are NaN or infinite")
        scores[name] = TimedScores(values, grid.edge_times(len(values), durations[name]), durations[name])
    return classes, scores


def _described(scp: Path) -> tuple[list[str], FrameGrid]:
    about = scp.resolve().parent.parent / "decoding.json"
    if not about.is_file():
        cause = f"its classes and frame times are in {about}, which is missing"
        raise InputError.at(scp, None, f"{cause}; leave it where stage 4 wrote it, or give score tables")
    try:
        decoding = json.loads(about.read_bytes())
        return decoding["vocabulary"]["classes"], FrameGrid(**decoding["grid"])
    except (ValueError, KeyError, TypeError):
        raise InputError.at(about, None, "this is not as stage 4 wrote it; run that stage again") from None


def _read_folder(
    folder: Path, durations: Mapping[str, float], source: str
) -> tuple[Sequence[str], dict[str, TimedScores]]:
    files: dict[str, Path] = {}
    for file in sorted(folder.rglob("[!.]*")):
        name = file.relative_to(folder).with_suffix("").as_posix()
        if file.suffix.lower() in SUFFIXES and file.is_file() and files.setdefault(name, file) != file:
            raise InputError.at(file, None, f"{files[name].name} has scores for the same clip")
    if not files:
        raise InputError.at(folder, None, "this folder has no score tables, which end in .tsv or .csv")
    classes: list[str] = []
    scores = {}
    names = match_names(folder, dict.fromkeys(files, 0), durations, source, missing_clips(source))
    for stem, name in names.items():
        table, plain = _read_table(files[stem])
        columns = _class_columns(table)
        classes = classes or list(columns)
        if odd := sorted(columns.keys() ^ set(classes)):
            cause = f"its classes differ from those of {next(iter(files.values())).name} in {listed(odd)}"
            raise InputError.at(table.path, table.header_line, cause)
        wanted = [table.roles["onset"], table.roles["offset"], *(columns[label] for label in classes)]
        numbers = (
            np.array(table.numbers(wanted, range(len(table.rows)))).T if plain is None else plain[:, wanted]
        )
        scores[name] = TimedScores(numbers[:, 2:], _edges(table, *numbers.T[:2]), durations[name])
    return classes, scores


def _read_table(path: Path) -> tuple[Table, NDArray[np.float64] | None]:
    """Cells that are all plain numbers come as a matrix, and the table then has lines but no rows."""
    text = read_text(path)
    for line, delimiter, header in possible_headers(text):
        roles = {role: at for role, at in roles_from_header(header).items() if role in ("onset", "offset")}
        if len(roles) < 2:
            continue
        table = Table(path, delimiter, header, line, roles, [], [])
        body = text.rstrip().split("\n")[line:]
        if (plain := _plain_numbers(body, delimiter, len(header))) is not None:
            table.lines.extend(range(line + 1, line + 1 + len(body)))
            return table, plain
        for number, row in split_rows(path, text, delimiter, line):
            if any(row[len(header) :]):
                raise InputError.at(path, number, f"{len(row)} cells, but the header has {len(header)}")
            if any(row) and row != header and not _COMMENT.match(row[0]):
                table.rows.append(row + [""] * (len(header) - len(row)))
                table.lines.append(number)
        return table, None
    raise InputError.at(path, 1, "a score table needs a header of onset, offset, and the classes")


def _plain_numbers(lines: list[str], delimiter: str, width: int) -> NDArray[np.float64] | None:
    """NumPy reads what programs write several times faster, but forgives nothing and explains nothing."""
    try:
        values = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2) if lines else np.empty(0)
    except ValueError:
        return None
    return values if values.shape == (len(lines), width) and np.isfinite(values).all() else None


def _class_columns(table: Table) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, heading in enumerate(table.header):
        is_class = heading and not heading.startswith("Unnamed: ") and column not in table.roles.values()
        if not is_class or table.is_remark(column):
            continue
        if columns.setdefault(class_in(heading), column) != column:
            raise InputError.at(table.path, table.header_line, f"two columns are headed '{heading}'")
    if not columns:
        raise InputError.at(table.path, table.header_line, "the header names no classes")
    return columns


def _edges(table: Table, onsets: NDArray[np.float64], offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    edges = np.append(onsets, offsets[-1:] if len(offsets) else 0.0)
    for row in np.flatnonzero((np.abs(edges[1:] - offsets) > TIME_SLACK) | (np.diff(edges) < 0))[:1].tolist():
        if offsets[row] < onsets[row]:
            raise table.error(row, f"the offset {offsets[row]:g} is before the onset {onsets[row]:g}")
        cause = f"this frame starts at {onsets[row + 1]:g}, but the one before ends at {offsets[row]:g}"
        raise table.error(row + 1, f"{cause}; frames must be in order, with no gaps or overlaps")
    return edges
