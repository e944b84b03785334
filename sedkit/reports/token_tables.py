"""Token scores as tables for the page. sclite's layouts are for scripts, and keep their own form."""

from sedkit.reports.boxes import Table
from sedkit.reports.errors import pair_table
from sedkit.reports.speaker_table import PER_WORD, percent, tenths
from sedkit.scoring.tokens import TokenCounts, TokenScore


def count_table(score: TokenScore) -> Table:
    def row(name: str, counts: TokenCounts) -> list[object]:
        shares = [tenths(percent(counts[it], counts.words)) if counts.words else "-" for it in PER_WORD]
        return [name, counts.sentences, counts.words, *shares]

    header = ["Speaker", "# Clips", "# Tokens", "Corr", "Sub", "Del", "Ins", "Err"]
    rows = [row(*speaker) for speaker in score.speaker_counts.items()]
    return Table("Tokens, in percent", header, rows, [row("Sum", score.total)])


def confusion_table(score: TokenScore) -> Table:
    steps = score.step_counts.most_common()
    return pair_table([(expected, given, count) for (edit, expected, given), count in steps if edit == "S"])
