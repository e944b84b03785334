"""What goes into a set's report.html."""

import json
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from sedkit.core.tokens import ONSET, split_token
from sedkit.io.kaldi_tables import escaped, unescaped
from sedkit.recipe.score_clips import clip_sections
from sedkit.recipe.scored_set import ScoredSet
from sedkit.reports.boxes import Table, decimal
from sedkit.reports.charts import ClassErrors, errors_by_count, histogram_rows, line_chart, training_charts
from sedkit.reports.detection import detection_tables, tag_table
from sedkit.reports.drawing import PALETTE, Drawing
from sedkit.reports.errors import error_tables
from sedkit.reports.page import charts, note, page, tables
from sedkit.reports.structure import kind_table
from sedkit.reports.token_tables import confusion_table, count_table
from sedkit.scoring.bootstrap import LEVEL
from sedkit.scoring.detection import DetectionScore
from sedkit.scoring.precision_recall import PrecisionRecall
from sedkit.scoring.psds import MOST_FALSE_AN_HOUR

MOST_HISTOGRAMS = 20  # classes

KINDS = (
    "Conf: the right times and the wrong class. Onset, Offset, Both: the right class, with that end out."
    " Split: one event detected in pieces. Merge: several detected as one. Miss and FA (false alarm):"
    " nothing of the class on the other side. FA/h counts FA and Conf, and Wrong/h every detection"
    " that is not correct."
)
STRUCTURE = (
    "Length and Gap are medians in seconds, ignoring drop-outs. Repeated is the percentage of events"
    " with another close by,"
    " and Steady of those that keep a beat. Bars are shares of their own histogram."
)


def score_page(scored: ScoredSet) -> str:
    sections = {
        "Scores": [tables(own)] if (own := list(score_tables(scored))) else [],
        "Errors": list(errors(scored)),
        **clip_sections(scored),
        "Curves": curves(scored),
        "Temporal structure": structure(scored),
        "Training": training(scored),
    }
    return page(scored.title, scored.header, dict(headline(scored)), sections)


def headline(scored: ScoredSet) -> Iterator[tuple[str, str]]:
    if scored.tokens and scored.tokens_matter:
        yield "Token error, %", decimal(100 * scored.tokens.error_rate, 1)
    if scored.events and scored.alignment:
        for kind, counts in ("event", scored.events.event), ("segment", scored.events.segment):
            ends = scored.uncertainty and scored.uncertainty["intervals"][kind]["macro_f1"]
            interval = f"\n{LEVEL:.0%} interval {100 * ends[0]:.1f} to {100 * ends[1]:.1f}" if ends else ""
            yield f"{kind.capitalize()} macro F1, %{interval}", decimal(100 * counts.macro_f1, 1)
        if scored.uncertainty:
            untimed = scored.uncertainty["whole_clip"]["event"]["macro_f1"]
            yield "Event F1 with no timing:\neach detection fills its clip", decimal(100 * untimed, 1)
        yield "False alarms an hour", decimal(scored.alignment.total().false_alarms_per_hour[0], 1)
    if psds := scored.psds:
        yield from ((name.upper(), decimal(psds.totals[name], 3)) for name in psds.curves)
    if scored.frame_accuracy is not None:
        yield "Frame accuracy, %", decimal(100 * scored.frame_accuracy, 1)
    if scored.tags:
        yield "Tag mAP, %", decimal(100 * scored.tags.mean_average_precision, 1)


def score_tables(scored: ScoredSet) -> Iterator[Table]:
    if scored.events:
        yield from reversed(detection_tables(scored.events))
    if scored.tokens and scored.tokens_matter:
        yield count_table(scored.tokens)
    if scored.tags:
        yield tag_table(scored.tags)
    if psds := scored.psds:
        by_class = zip(psds.classes, *(psds.by_class[name] for name in psds.curves), strict=True)
        rows = [[label, *(decimal(value, 3) for value in values)] for label, *values in by_class]
        footer = [["All", *(decimal(psds.totals[name], 3) for name in psds.curves)]]
        yield Table("PSDS", ["Class", *map(str.upper, psds.curves)], rows, footer)


def errors(scored: ScoredSet) -> Iterator[Element]:
    if scored.alignment:
        yield from (note(KINDS), tables(error_tables(scored.alignment)))
    elif scored.tokens and (pairs := confusion_table(scored.tokens)).rows:
        yield tables([pairs])
    unit, by_class = class_errors(scored)
    if any(own.occurrences for own in by_class):
        yield from charts([errors_by_count(by_class, unit)])


def class_errors(scored: ScoredSet) -> tuple[str, list[ClassErrors]]:
    """In the unit that the model is judged by."""
    counted: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, np.int64))
    if scored.tokens and scored.tokens_matter:
        unit = "tokens"
        for token, own in scored.tokens.token_errors.items():
            counted[unescaped(split_token(token)[0])] += own
    elif result := scored.events or scored.tags:
        unit, counts = (
            ("events", result.event) if isinstance(result, DetectionScore) else ("tags", result.counts)
        )
        rows = np.transpose(
            [counts.reference, counts.reference - counts.correct, counts.hypothesis - counts.correct]
        )
        counted.update(zip(result.classes, rows, strict=True))
    else:
        return "", []
    trained = scored.training_counts
    return unit, [
        ClassErrors(name, trained[escaped(name)] + trained[escaped(name) + ONSET], *own.tolist())
        for name, own in counted.items()
    ]


def curves(scored: ScoredSet) -> list[Element]:
    if not scored.tags or not (present := scored.tags.counts.reference).any():
        return []
    classes, (truth, values) = scored.vocabulary.classes, scored.tag_arrays
    shown = np.sort(np.argsort(-present, kind="stable")[: min(len(PALETTE), np.count_nonzero(present))])

    def chart(unit: str, counted: PrecisionRecall) -> Drawing:
        lines = {classes[column]: counted.curve(index) for index, column in enumerate(shown)}
        return line_chart(f"Precision and recall of {unit}", lines, "recall", "precision", (1, 1))

    tags, frames = PrecisionRecall(len(shown)), PrecisionRecall(len(shown))
    tags.add(truth[:, shown], values[:, shown])
    drawings = [chart("tags", tags)]
    if scored.has_activity:
        for clip in scored.having("events"):
            scores = scored.scores(clip).values
            active = scored.vocabulary.activity(clip.labels.events or (), len(scores), scored.grid)
            frames.add(active[:, shown], scores[:, shown])
        drawings.append(chart("frames", frames))
    if scored.psds:
        steps = {
            name.upper(): (x.repeat(2)[1:], y.repeat(2)[:-1]) for name, (x, y) in scored.psds.curves.items()
        }
        axes = "effective false positives an hour", "effective true positive rate"
        drawings.append(line_chart("PSD-ROC", steps, *axes, (MOST_FALSE_AN_HOUR, 1)))
    is_all = len(shown) == np.count_nonzero(present)
    return (
        [] if is_all else [note(f"Precision and recall are of the {len(shown)} commonest classes.")]
    ) + charts(drawings)


def structure(scored: ScoredSet) -> list[Element]:
    if not (sources := scored.structures):
        return []
    events = {label: len(it.durations) for own in sources.values() for label, it in own.items()}
    commonest = sorted(sorted(events, key=events.__getitem__, reverse=True)[:MOST_HISTOGRAMS])
    cut = f" They show the {MOST_HISTOGRAMS} commonest classes." if len(events) > MOST_HISTOGRAMS else ""
    kinds = tables(kind_table(own, source) for source, own in sources.items())
    return [note(STRUCTURE + cut), kinds, *charts([histogram_rows(sources, commonest)])]


def training(scored: ScoredSet) -> list[Element]:
    """Stage 3 does not vouch for its record, and a fusion has no history."""
    record = scored.plan.target / "training.json"
    facts = json.loads(record.read_bytes()) if record.exists() else {}
    return charts(training_charts(facts["history"], facts["kept_step"])) if facts.get("history") else []
