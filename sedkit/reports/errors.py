"""The kinds of event errors as tables."""

from collections.abc import Iterator, Sequence

import numpy as np

from sedkit.reports.boxes import Row, Table, decimal
from sedkit.scoring.alignment import DETECTION_KINDS, REFERENCE_KINDS, EventAlignment, Kind, Tally

MOST_PAIRS = 50
WORST_CLIPS = 10

HEADINGS = ("Corr", "Conf", "Onset", "Offset", "Both", "Split", "Merge", "Miss", "FA")  # in Kind's order


def error_tables(alignment: EventAlignment) -> Iterator[Table]:
    total = alignment.total()
    yield from _kind_tables("Class", alignment.by_class(), total)
    if alignment.sites:
        yield from _kind_tables("Site", alignment.by_site(), total)
    if pairs := alignment.confusions():
        yield pair_table(pairs)
    clips = alignment.by_clip()
    errors = clips.errors
    rows = [
        [clips.names[row], errors[row], clips.ref[row].sum(), clips.hyp[row].sum(), *_counts(clips, row)]
        for row in np.argsort(-errors, kind="stable")[:WORST_CLIPS]
        if errors[row]
    ]
    if rows:
        yield Table("WORST CLIPS", ["Clip", "Errors", "# Ref", "# Hyp", *HEADINGS], rows)


def pair_table(pairs: Sequence[tuple[str, str, int]]) -> Table:
    """From pairs and their counts, the most frequent first."""
    others = sum(count for *_, count in pairs[MOST_PAIRS:])
    footer = [["Other pairs", "", others]] if others else []
    return Table("CONFUSION PAIRS", ["Reference", "Detected as", "Count"], pairs[:MOST_PAIRS], footer)


def _counts(tally: Tally, row: int) -> list[int]:
    """The references of each kind, and the false alarms."""
    return [*tally.ref[row, : Kind.FALSE_ALARM].tolist(), int(tally.hyp[row, Kind.FALSE_ALARM])]


def _kind_tables(group: str, tally: Tally, total: Tally) -> Iterator[Table]:
    def header(side: str, kinds: Sequence[Kind]) -> list[str]:
        return [group, side, *(HEADINGS[kind] for kind in kinds)]

    def rows(names: Sequence[str], counts: np.ndarray, kinds: Sequence[Kind]) -> list[list[object]]:
        return [
            [name, sum(row), *(row[it] for it in kinds)]
            for name, row in zip(names, counts.tolist(), strict=True)
        ]

    def detections(own: Tally) -> list[Row]:
        rates = zip(own.false_alarms_per_hour, own.wrong_per_hour, strict=True)
        return [
            [*row, *(decimal(rate, 1) for rate in pair if is_timed)]
            for row, pair in zip(rows(own.names, own.hyp, DETECTION_KINDS), rates, strict=True)
        ]

    is_timed = bool(total.hours[0] > 0)
    yield Table(
        f"REFERENCE EVENTS by {group.lower()} and kind",
        header("# Ref", REFERENCE_KINDS),
        *(rows(own.names, own.ref, REFERENCE_KINDS) for own in (tally, total)),
    )
    yield Table(
        f"DETECTIONS by {group.lower()} and kind",
        header("# Hyp", DETECTION_KINDS) + (["FA/h", "Wrong/h"] if is_timed else []),
        detections(tally),
        detections(total),
    )
