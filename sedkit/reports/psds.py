"""PSDS and intersection F1 as a boxed table."""

import math

from sedkit.reports.boxes import boxed_table
from sedkit.scoring.psds import F1_THRESHOLD, MEASURES, MOST_FALSE_AN_HOUR, PsdsResult


def psds_report(result: PsdsResult) -> str:
    def cells(values: list[float]) -> list[str]:
        return ["-" if math.isnan(value) else f"{value:.4f}" for value in values]

    rows = [
        [label, *cells([result.by_class[name][index] for name in MEASURES])]
        for index, label in enumerate(result.classes)
    ]
    return boxed_table(
        f"INTERSECTIONS, up to {MOST_FALSE_AN_HOUR:g} false alarms an hour",
        ["Class", "PSDS1", "PSDS2", f"F1 at {F1_THRESHOLD:g}", "Best F1"],
        rows,
        [["All", *cells([result.totals[name] for name in MEASURES])]],
    )
