"""Event, segment and tag scores as boxed tables."""

from collections.abc import Sequence

from sedkit.reports.boxes import Table, boxed_table, boxed_tables, decimal
from sedkit.scoring.counts import Counts, macro_average
from sedkit.scoring.detection import DetectionScore
from sedkit.scoring.tags import TagScore

COUNT_HEADER = ["Class", "# Ref", "# Hyp", "Corr", "Prec", "Rec", "F1"]


def detection_report(score: DetectionScore) -> str:
    return boxed_tables(detection_tables(score))


def tag_report(score: TagScore) -> str:
    return boxed_table(*tag_table(score))


def detection_tables(score: DetectionScore) -> tuple[Table, Table]:
    """The segment table, then the event table, so that the headline figure is printed last."""
    segments = f"SEGMENTS of {score.segment_seconds:g} s"
    events = (
        f"EVENTS, collar {score.collar:g} s, offsets also within {100 * score.offset_fraction:g}% of length"
    )
    return (
        _error_table(segments, score.classes, score.segment),
        _error_table(events, score.classes, score.event),
    )


def tag_table(score: TagScore) -> Table:
    rows, macro, micro = _count_rows(score.classes, score.counts)
    for row, precision, auc in zip(rows, score.average_precision, score.auc, strict=True):
        row += [_percent(precision), _percent(auc)]
    footer = [[*macro, _percent(score.mean_average_precision), _percent(score.mean_auc)], [*micro, "", ""]]
    return Table(f"TAGS, F1 at threshold {score.threshold:g}", [*COUNT_HEADER, "AP", "AUC"], rows, footer)


def _error_table(title: str, classes: Sequence[str], counts: Counts) -> Table:
    rows, macro, micro = _count_rows(classes, counts)
    for row, rate in zip(rows, counts.error_rate, strict=True):
        row.append(_percent(rate))
    footer = [
        [*macro, _percent(macro_average(counts.error_rate))],
        [*micro, _percent(counts.micro_error_rate)],
    ]
    return Table(title, [*COUNT_HEADER, "Err"], rows, footer)


def _count_rows(classes: Sequence[str], counts: Counts) -> tuple[list[list[str]], list[str], list[str]]:
    """The cells under COUNT_HEADER: for each class, for their mean, and for their sum."""
    means = [_percent(macro_average(rates)) for rates in (counts.precision, counts.recall, counts.f1)]
    return (
        _rows(classes, counts),
        ["Mean (macro)", "", "", "", *means],
        _rows(["Sum (micro)"], counts.total)[0],
    )


def _rows(names: Sequence[str], counts: Counts) -> list[list[str]]:
    columns = [map(str, column) for column in (counts.reference, counts.hypothesis, counts.correct)]
    columns += [map(_percent, rates) for rates in (counts.precision, counts.recall, counts.f1)]
    return [list(row) for row in zip(names, *columns, strict=True)]


def _percent(rate: float) -> str:
    return decimal(100 * rate)
