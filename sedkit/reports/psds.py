"""PSDS and intersection F1 as a boxed table."""

from sedkit.reports.boxes import Table, boxed_table, decimal
from sedkit.scoring.psds import F1_THRESHOLD, MEASURES, MOST_FALSE_AN_HOUR, PsdsResult


def psds_report(result: PsdsResult) -> str:
    return boxed_table(*psds_table(result))


def psds_table(result: PsdsResult) -> Table:
    rows = [
        [label, *(decimal(result.by_class[name][index], 4) for name in MEASURES)]
        for index, label in enumerate(result.classes)
    ]
    return Table(
        f"INTERSECTIONS, up to {MOST_FALSE_AN_HOUR:g} false alarms an hour",
        ["Class", "PSDS1", "PSDS2", f"F1 at {F1_THRESHOLD:g}", "Best F1"],
        rows,
        [["All", *(decimal(result.totals[name], 4) for name in MEASURES)]],
    )
