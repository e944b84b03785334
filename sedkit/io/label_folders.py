"""A folder of label files, usually one for each recording."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sedkit.core.errors import InputError, listed
from sedkit.core.labels import LEVELS, Labels
from sedkit.io.clip_names import is_audio_name, recording_name
from sedkit.io.delimited import parse_table
from sedkit.io.files import read_text
from sedkit.io.label_files import SUFFIXES, empty_track, read_file
from sedkit.io.table_columns import is_number, is_timed
from sedkit.io.table_rows import NotLabels, Table, format_rows

logger = logging.getLogger(__name__)

# What lies beside labels: a corpus's papers, and the logs of AudioMoth and Song Meter recorders.
_PAPERS = re.compile(r"readme.*|licen[cs]e.*|attribution|citation|config|.*_summary", re.IGNORECASE)
LONGEST_TAG = 80


def label_files(folder: Path) -> list[Path]:
    """Those at any depth that may hold labels, sorted. Hidden files and an editor's lock files are not."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # links can loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(it for it in folders if it[0] != "." and not _is_recipe(Path(parent, it)))
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(path for path in found if path.suffix.lower() in SUFFIXES and path.is_file())


def tables_among(paths: Iterable[Path]) -> list[Table]:
    """Files that are no labels are passed over with a warning, but a broken label file is an error.

    Bare words are a recording's tags only if no file holds anything else. Otherwise they are someone's notes.
    """
    tables: list[Table] = []
    others: list[tuple[Path, InputError]] = []
    for path in (path for path in paths if not _PAPERS.fullmatch(path.stem) or _holds_times(path)):
        try:
            table = read_file(path)
        except NotLabels as error:
            others.append((path, error))
            continue
        if not table.rows:
            tables.append(table if table.header else empty_track(path))
        elif table.header or is_timed(table.roles) or is_audio_name(table.column("name")[0]):
            tables.append(table)
        else:
            others.append((path, NotLabels.at(path, None, "it has no header, times or audio file names")))
    if not any(
        table.header_line or "onset" not in table.roles or table.cells(table.roles["onset"])
        for table in tables
    ):
        return tables + [_own_tags(path, error) for path, error in others]
    if others:
        names = listed([path.name for path, _ in others], 3)
        logger.warning("passed over, as they do not look like labels: %s (%s)", names, others[0][1])
    return tables


def name_within(folder: Path, table: Table, name: str) -> str:
    """A bare name takes its file's subfolder, which keeps `north/a.txt` apart from `south/a.txt`."""
    inside = table.path.parent.relative_to(folder)
    return f"{inside.as_posix()}/{name}" if inside.parts and not re.search(r"[/\\]", name) else name


def merged_labels(folder: Path, files: Sequence[tuple[Table, Mapping[str, Labels]]]) -> dict[str, Labels]:
    """Each clip's labels from all the files that name it."""
    labels: dict[str, Labels] = {}
    sources: dict[str, Path] = {}
    for table, clips in files:
        for own_name, clip in clips.items():
            name = name_within(folder, table, own_name)
            source = sources.setdefault(name, table.path)
            joined = (
                _joined(labels[name], clip, source.suffix == table.path.suffix) if name in labels else clip
            )
            if joined is None:
                raise InputError.at(table.path, None, f"{source} gives '{name}' other labels; remove one")
            labels[name] = joined
    # An empty file among tags says that there are no tags. It does not make the set a timed one.
    weaker = [level for level in LEVELS[1:] if any(clip.level == level for clip in labels.values())]
    if weaker and not any(clip.events for clip in labels.values()):
        return {name: clip.at_most(weaker[0]) for name, clip in labels.items()}
    return labels


def _is_recipe(folder: Path) -> bool:
    """One made among the labels holds detections, and links to the labels of other sets."""
    return all(os.access(folder / name, os.F_OK) for name in ("run.sh", "local/prepare.py"))


def _joined(first: Labels, second: Labels, same_format: bool) -> Labels | None:
    """The stronger of two that agree. Raven's `Table.1` and `Table.2` add up, but an export would double."""
    if first.level is None or second.level is None:
        return first if first.level else second
    weakest = max(first.level, second.level, key=LEVELS.index)
    if first.at_most(weakest) == second.at_most(weakest):
        return second if first.level == weakest else first
    return first.joined(second) if weakest == "events" and same_format else None


def _holds_times(path: Path) -> bool:
    """A recording may be called `license_plate` too."""
    try:
        return is_timed(read_file(path).roles)
    except InputError:
        return False


def _may_be_tag(text: str) -> bool:
    """Not a count, a sentence, or a sequence that repeats a word."""
    repeats = len(set(text.split())) < len(text.split())
    return not (is_number(text) or repeats or len(text) > LONGEST_TAG)


def _own_tags(path: Path, error: InputError) -> Table:
    text = read_text(path).replace("\t", "\n")
    words = [piece.strip() for piece in re.split(r"[\n,;]", text)]
    if path.suffix.lower() == ".json" or not all(map(_may_be_tag, words)):
        raise InputError(f"{error}; counts and sequences need a header: 'label, count' or 'sequence'")
    rows = [("filename", "tags"), (recording_name(path), text.strip())]
    table = parse_table(path, format_rows(rows))
    table.lines[:] = [0] * len(table.rows)
    table.notes.append("read as the tags of the recording that it is named after")
    return table
