"""sclite's `sum` and `rsum` tables. Scripts cut them by field, so their bars are where sclite has them."""

import math
import statistics
from collections.abc import Callable, Sequence

from sedkit.scoring.tokens import TokenCounts, TokenScore

PAGE_WIDTH = 80
HEADER = ("# Snt", "# Wrd ", "Corr ", "Sub ", "Del ", "Ins ", "Err ", "S.Err ")
PER_WORD = range(2, 7)  # the columns that are shares of the reference's words
STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {
    "Mean": statistics.fmean,
    "S.D.": lambda values: statistics.stdev(values) if len(values) > 1 else 0,
    "Median": statistics.median,
}


def percent(count: int, total: int) -> float:
    return count / total * 100 if total else 0.0


def tenths(value: float) -> str:
    """A half rounds away from zero, as in sclite; Python's formatting would round it to even."""
    return f"{math.copysign(math.floor(abs(value) * 10 + 0.5), value) / 10:.1f}"


def speaker_table(score: TokenScore, system: str, as_percent: bool) -> str:
    speakers = score.speaker_counts
    wordless = as_percent and any(not counts.words for counts in speakers.values())

    def values(counts: TokenCounts) -> list[float]:
        if not as_percent:
            return list(counts)
        shares = [percent(counts[column], counts.words) for column in PER_WORD]
        return [counts.sentences, counts.words, *shares, percent(counts.wrong_sentences, counts.sentences)]

    def cells(counts: TokenCounts) -> list[str]:
        """Each cell ends in a footnote's mark or a space."""
        row = [f"{tenths(value) if isinstance(value, float) else value} " for value in values(counts)]
        if as_percent and not counts.words:
            row[PER_WORD.start : PER_WORD.stop] = [f"{counts[column]}*" for column in PER_WORD]
        return row

    table = [values(counts) for counts in speakers.values()]
    summaries: dict[str, list[str]] = {name: [] for name in STATISTICS}
    for column in range(len(HEADER)):
        partial = wordless and column in PER_WORD
        sample = [row[column] for row in table if row[1] or not partial] or [0]
        for name, statistic in STATISTICS.items():
            summaries[name].append(tenths(statistic(sample)) + ("+" if partial else " "))

    box = _box(
        system,
        [(f" {name} ", cells(counts)) for name, counts in speakers.items()],
        (" Sum/Avg" if as_percent else " Sum", cells(score.total)),
        summaries,
    )
    indent = " " * ((PAGE_WIDTH - len(box[0])) // 2)
    lines = [
        _centred("SYSTEM SUMMARY PERCENTAGES by SPEAKER", PAGE_WIDTH),
        "",
        *(indent + line for line in box),
    ]
    if wordless:
        lines += ["", "* This speaker has no reference words, so these are counts."]
        lines += ["+ Speakers with no reference words are left out."]
    return "\n".join(lines)


def _centred(text: str, width: int) -> str:
    return (" " * ((width - len(text)) // 2) + text).ljust(width)


def _box(
    title: str,
    speakers: list[tuple[str, list[str]]],
    total: tuple[str, list[str]],
    summaries: dict[str, list[str]],
) -> list[str]:
    rows = [*speakers, total, *summaries.items()]
    widths = [max(6, *map(len, column)) for column in zip(*(cells for _, cells in rows), strict=True)]
    groups = [sum(widths[:2]) + 1, sum(widths[2:]) + 5]
    name_width = max(*(len(name) for name, _ in rows), len(title) - sum(groups) - 2)
    inner = name_width + sum(groups) + 2

    def line(name: str, cells: Sequence[str]) -> str:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        return f"|{name:<{name_width}}|{' '.join(padded[:2])}|{' '.join(padded[2:])}|"

    thin = f"|{'+'.join('-' * width for width in [name_width, *groups])}|"
    thick = f"|{'=' * inner}|"
    return [
        f",{'-' * inner}.",
        f"|{_centred(title, inner)}|",
        f"|{'-' * inner}|",
        line(" SPKR", HEADER),
        *(text for speaker in speakers for text in (thin, line(*speaker))),
        thick,
        line(*total),
        thick,
        *(line(_centred(name, name_width), cells) for name, cells in summaries.items()),
        f"`{'-' * inner}'",
    ]
