"""Any labels or clip scores as one table, which is what the scoring commands work on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sedkit.core.labels import Labels
from sedkit.io.event_tables import confidences_in
from sedkit.io.label_files import read_file
from sedkit.io.label_findings import report_notes
from sedkit.io.label_folders import name_within
from sedkit.io.label_tables import folder_labels
from sedkit.io.table_labels import tags_by_row
from sedkit.io.table_rows import Table, format_rows, guarded, table_of, timed_table

__all__ = ["format_rows", "read_table"]


def read_table(path: str | Path) -> Table:
    """A file of any label format, a folder of such files, or a Kaldi data directory.

    A folder gives its labelled clips: with their events if all of them are timed, or else with their tags.
    """
    table = _folder_table(Path(path)) if Path(path).is_dir() else read_file(path)
    report_notes([table])
    return table


def _folder_table(folder: Path) -> Table:
    labels, tables = folder_labels(folder)
    clips = {name: clip for name, clip in labels.items() if clip.level}
    notes = [f"clips with no labels are left out: {len(labels) - len(clips)}"] * (len(clips) < len(labels))
    untimed = [name for name, clip in clips.items() if clip.events is None]
    if not untimed:
        events = ((0, name, event) for name, clip in clips.items() for event in clip.events or [None])
        return timed_table(folder, events, notes)
    if len(untimed) < len(clips):
        notes.append(f"only tags are read, as {len(untimed)} clips have no times, such as '{untimed[0]}'")
    rows = ((0, row) for row in _tag_rows(folder, clips, tables))
    return table_of(folder, ("filename", "event_labels", "confidence"), rows, notes)


def _tag_rows(folder: Path, clips: Mapping[str, Labels], tables: Sequence[Table]) -> Iterator[list[str]]:
    """`Labels` keeps no confidence for a tag, so the tables are asked again."""
    highest: dict[tuple[str, str], float] = {}
    for table in (table for table in tables if "confidence" in table.roles):
        confidences = confidences_in(table, range(len(table.rows)))
        for name, tags, confidence in zip(
            table.column("name"), tags_by_row(table, ()), confidences, strict=True
        ):
            for key in ((name_within(folder, table, name), tag) for tag in tags):
                highest[key] = max(highest.get(key, confidence), confidence)
    for name, clip in clips.items():
        for tag in sorted(clip.tags or [""]):
            yield [guarded(name), guarded(tag), str(highest.get((name, tag), 1.0))]
