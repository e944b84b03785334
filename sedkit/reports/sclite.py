"""Token scores as text: sclite's layouts, and a table of misses and false alarms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from sedkit.core.errors import InputError, suggestion
from sedkit.core.tokens import MIDDLE, ONSET, split_token
from sedkit.reports.boxes import boxed_table
from sedkit.reports.speaker_table import percent, speaker_table, tenths
from sedkit.scoring.tokens import Alignment, Step, TokenErrors, TokenScore

LAYOUTS = ("sum", "rsum", "pralign", "dtl", "misses")
ROW_NAMES = ("REF:  ", "HYP:  ", "Eval: ")
LINE_WIDTH = 1000  # sclite's default

Notes = Mapping[str, Mapping[str, str]]


def token_report(
    score: TokenScore,
    layouts: Iterable[str],
    training_counts: Mapping[str, int] | None = None,
    system: str = "hypothesis",
    notes: Notes | None = None,
) -> str:
    """The layouts in the order given, with no final newline.

    `training_counts` says how often each token or class occurs in training, for `misses`. `system` is the
    title. `notes` holds, by utterance, more lines for `pralign`.
    """
    writers: dict[str, Callable[[], str]] = {
        "sum": lambda: speaker_table(score, system, as_percent=True),
        "rsum": lambda: speaker_table(score, system, as_percent=False),
        "pralign": lambda: "\n".join(_alignments(score, system, notes or {})),
        "dtl": lambda: "\n".join(_details(score, system)),
        "misses": lambda: _misses(score, training_counts),
    }
    parts = []
    for layout in layouts:
        if layout not in writers:
            raise InputError(f"there is no layout '{layout}'{suggestion(layout, LAYOUTS)}")
        parts.append(writers[layout]().rstrip("\n"))
    return "\n\n\n".join(parts)


def _alignments(score: TokenScore, system: str, notes: Notes) -> Iterator[str]:
    columns = {step: _column(step, score.fold_case) for step in score.step_counts}
    yield f"\t\tDUMP OF SYSTEM ALIGNMENT STRUCTURE\n\nSystem name:   {system}\n\nSpeakers: "
    yield from (f"{index:5d}:  {speaker}" for index, speaker in enumerate(score.by_speaker))
    yield ""
    for index, (speaker, alignments) in enumerate(score.by_speaker.items()):
        yield f"Speaker sentences {index:3d}:  {speaker}   #utts: {len(alignments)}"
        for alignment in alignments:
            yield f"id: ({alignment.id.lower() if score.fold_case else alignment.id})"
            yield from (f"{name}: {text}" for name, text in notes.get(alignment.id, {}).items() if text)
            yield "Scores: (#C #S #D #I) {} {} {} {}".format(*alignment.counts[2:6])
            for part, row in enumerate(_wrapped([columns[step] for step in alignment.steps()])):
                for name, cells in zip(ROW_NAMES, zip(*row, strict=True), strict=True):
                    yield (">> " if part else "") + name + "".join(cells)
                yield ""
            if not alignment.edits:
                yield ""


def aligned_lines(alignment: Alignment, most: int) -> list[str]:
    """REF, HYP and Eval for the first steps."""
    columns = [_column(step, fold_case=False) for step in islice(alignment.steps(), most)]
    return [name + "".join(column[row] for column in columns) for row, name in enumerate(ROW_NAMES)]


def _column(step: Step, fold_case: bool) -> tuple[str, ...]:
    """A step's three cells, of one width. Errors are in capitals, and their gaps are stars."""
    edit, expected, given = step
    wrong = edit in "SDI"
    if wrong and fold_case:
        expected, given = expected.upper(), given.upper()
    width = max(len(expected), len(given))
    gap = "*" * width if wrong else ""
    return tuple(cell.ljust(width + 1) for cell in (expected or gap, given or gap, edit if wrong else ""))


def _wrapped(columns: list[tuple[str, ...]]) -> Iterator[list[tuple[str, ...]]]:
    start, used = 0, 0
    for index, column in enumerate(columns):
        used += len(column[0])
        if used > LINE_WIDTH - len(">> REF:  ") and index > start:
            yield columns[start:index]
            start, used = index, len(column[0])
    if columns:
        yield columns[start:]


def _details(score: TokenScore, system: str) -> Iterator[str]:
    total = score.total

    def share(label: str, count: int, of: int) -> str:
        return f"{label}{tenths(percent(count, of)):>6}%   ({count:4d})"

    def sentences_with(edit: str) -> int:
        return sum(edit in alignment.edits for alignment in score.alignments)

    yield f"DETAILED OVERALL REPORT FOR THE SYSTEM: {system}\n\nSENTENCE RECOGNITION PERFORMANCE\n"
    yield f"{' sentences':<48}{total.sentences:6d}"
    yield share(f"{' with errors':<39}", total.wrong_sentences, total.sentences) + "\n"
    for name in ("substitutions", "deletions", "insertions"):
        yield share(f"   with {name:<31}", sentences_with(name[0].upper()), total.sentences)
    yield "\n\nWORD RECOGNITION PERFORMANCE\n"
    yield share("Percent Total Error       = ", total.errors, total.words) + "\n"
    yield share("Percent Correct           = ", total.correct, total.words) + "\n"
    yield share("Percent Substitution      = ", total.substitutions, total.words)
    yield share("Percent Deletions         = ", total.deletions, total.words)
    yield share("Percent Insertions        = ", total.insertions, total.words)
    yield f"Percent Word Accuracy     = {tenths(100 - percent(total.errors, total.words)):>6}%\n\n"
    aligned = total.words + total.insertions
    for name, count in ("Ref.", total.words), ("Hyp.", aligned - total.deletions), ("Aligned", aligned):
        yield f"{name + ' words':<26}=           ({count:4d})"
    yield ""
    for title, listed, form in [
        ("CONFUSION PAIRS", "S", "{0} ==> {1}"),
        ("INSERTIONS", "I", "{1}"),
        ("DELETIONS", "D", "{0}"),
        ("SUBSTITUTIONS", "S", "{0}"),
        ("FALSELY RECOGNIZED", "S", "{1}"),
    ]:
        tally: Counter[str] = Counter()
        for (edit, expected, given), count in score.step_counts.items():
            if edit == listed:
                tally[form.format(expected, given)] += count
        yield f"{title:<33}Total                 ({len(tally)})"
        yield f"{'':<33}With >=  1 occurrences ({len(tally)})\n"
        for rank, (text, count) in enumerate(sorted(tally.items(), key=lambda item: (-item[1], item[0])), 1):
            yield f"{rank:4d}: {count:4d}  ->  {text}"
        yield f"     -------\n{tally.total():10d}\n\n\n"
    yield "* NOTE: SUBSTITUTIONS lists the reference's side of the confusion pairs,"
    yield "        and FALSELY RECOGNIZED the hypothesis's side."


def _misses(score: TokenScore, training_counts: Mapping[str, int] | None) -> str:
    """By token, and by class as well where tokens are boundaries (Wang 2017, section 3.4)."""
    trained: Counter[str] = Counter()
    for name, count in (training_counts or {}).items():
        trained[name.lower() if score.fold_case else name] += count
    classes = defaultdict(list)
    for token, errors in score.token_errors.items():
        classes[split_token(token)[0]].append(errors)

    def summed(records: Iterable[TokenErrors]) -> TokenErrors:
        return TokenErrors(*map(sum, zip((0, 0, 0), *records, strict=True)))

    def training(name: str) -> int:
        """A class occurs as often as its onset does, and the other way round."""
        label, ending = split_token(name)
        return trained.get(name, 0 if ending == MIDDLE else trained.get(label, trained[label + ONSET]))

    def row(name: str, errors: TokenErrors, seen: object) -> list[object]:
        counts = errors.misses, errors.false_alarms, errors.misses + errors.false_alarms
        rates = [
            tenths(percent(count, errors.occurrences)) if errors.occurrences else "-" for count in counts
        ]
        return [name, *([] if training_counts is None else [seen]), *errors, *rates]

    def table(kind: str, records: Mapping[str, TokenErrors]) -> str:
        names = sorted(records, key=lambda name: (-training(name), -records[name].occurrences, name))
        header = [kind, *([] if training_counts is None else ["# Train"]), "# Ref", "# Miss", "# FA"]
        return boxed_table(
            f"MISSES AND FALSE ALARMS by {kind.upper()}",
            [*header, "Miss %", "FA %", "Total %"],
            [row(name, records[name], training(name)) for name in names],
            [row("All", summed(records.values()), "")],
        )

    tables = [table("Token", score.token_errors)]
    if classes.keys() != score.token_errors.keys():
        tables.append(table("Class", {name: summed(records) for name, records in classes.items()}))
    return "\n\n".join(tables)
