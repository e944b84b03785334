"""Temporal structure as tables."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from sedkit.reports.boxes import Table, boxed_tables, decimal
from sedkit.scoring.structure import COUNT_EDGES, SECONDS_EDGES, Structure

Structures = Mapping[str, Structure]


def count_bins(edges: Sequence[int]) -> list[str]:
    spans = [f"{low}-{high - 1}" if high > low + 1 else str(low) for low, high in pairwise(edges)]
    return [*spans, f"{edges[-1]}+"]


SECONDS_BINS = [*(f"<{Fraction(edge)}" for edge in SECONDS_EDGES[1:]), f"{SECONDS_EDGES[-1]:g}+"]
HISTOGRAMS = {
    "counts": ("Clips by their number of events", count_bins(COUNT_EDGES)),
    "durations": ("Events by their length in seconds", SECONDS_BINS),
    "gaps": ("Gaps by their length in seconds", SECONDS_BINS),
}


def structure_report(structures: Structures, source: str) -> str:
    """The histograms, then each class's kind. `source` says whose events these are."""
    counted = {label: structure.histograms() for label, structure in structures.items()}
    tables = [
        Table(f"{title}: {source}", ["Class", *bins], [[label, *own[key]] for label, own in counted.items()])
        for key, (title, bins) in HISTOGRAMS.items()
    ]
    return boxed_tables([*tables, kind_table(structures, source)])


def kind_table(structures: Structures, source: str) -> Table:
    rows = [
        [
            label,
            it.kind or "-",
            len(it.durations),
            len(it.counts),
            decimal(it.median_duration),
            decimal(it.median_gap),
            decimal(100 * it.repeated, 0),
            decimal(100 * it.steady, 0),
        ]
        for label, it in structures.items()
    ]
    header = ["Class", "Kind", "# Events", "# Clips", "Length", "Gap", "Repeated", "Steady"]
    return Table(f"TEMPORAL STRUCTURE: {source}", header, rows)
