"""Each clip's labels, from a file of any format, a folder of such files, or a Kaldi data directory."""

from collections.abc import Collection
from pathlib import Path

from sedkit.core.errors import InputError, suggestion
from sedkit.core.labels import Labels
from sedkit.io.data_labels import FILES
from sedkit.io.files import file_digest, value_digest
from sedkit.io.label_files import SUFFIXES, empty_track, read_file
from sedkit.io.label_findings import report_notes, report_odd_classes, report_odd_events
from sedkit.io.label_folders import label_files, merged_labels, tables_among
from sedkit.io.table_labels import labels_in
from sedkit.io.table_rows import Table


def read_labels(path: str | Path, classes: Collection[str] | None = None) -> dict[str, Labels]:
    """Each clip's labels, in the given order, under its name as the labels spell it.

    Among labels, a clip with empty cells or an empty file is a negative. In a table of names, it is
    unlabelled. With `classes`, any other label is an error, and names that hold commas are never split.
    """
    if Path(path).is_dir():
        labels, _ = folder_labels(Path(path), classes)
    else:
        table = read_file(path)
        if Path(path).suffix.lower() == ".txt" and not (table.header or table.rows):
            table = empty_track(path)
        labels = labels_in(table, classes) if table.rows else {}
        report_notes([table])
    if not labels:
        raise InputError.at(path, None, "the table lists no clips")
    report_odd_events(path, {name: clip.events or () for name, clip in labels.items()})
    report_odd_classes(path, {tag for clip in labels.values() for tag in clip.tags or ()})
    return labels


def folder_labels(
    folder: Path, classes: Collection[str] | None = None
) -> tuple[dict[str, Labels], list[Table]]:
    """The labels, and the tables that they came from. A data directory has none."""
    if (folder / "wav.scp").is_file():
        return _data_dir_labels(folder, classes), []
    tables = [table for table in tables_among(label_files(folder)) if table.rows]
    if not tables:
        cause = f"this folder has no wav.scp, and no labels in files that end in {', '.join(SUFFIXES)}"
        raise InputError.at(folder, None, cause)
    labels = merged_labels(folder, [(table, labels_in(table, classes)) for table in tables])
    report_notes(tables)
    return labels, tables


def labels_digest(path: str | Path) -> str:
    """The SHA-256 of a label file, or of the names and contents of those in a folder."""
    folder = Path(path)
    if not folder.is_dir():
        return file_digest(path)
    if (folder / "wav.scp").is_file():
        files = [file for name in FILES.values() if (file := folder / name).is_file()]
        if len(files) == 1:  # as stage 5 gives it
            return file_digest(files[0])
    else:
        files = label_files(folder)
    return value_digest({file.relative_to(folder).as_posix(): file_digest(file) for file in files})


def _data_dir_labels(folder: Path, classes: Collection[str] | None) -> dict[str, Labels]:
    from sedkit.io.data_dir import read_data_dir  # imports the audio libraries

    data = read_data_dir(folder)
    known, names = set(data.classes if classes is None else classes), data.names()
    for clip in data.clips:
        for tag in sorted((clip.labels.tags or set()) - known):
            cause = f"clip '{clip.id}' has the unknown class '{tag}'{suggestion(tag, known)}"
            raise InputError.at(folder, None, cause)
    return {names[clip.id]: clip.labels for clip in data.clips}
