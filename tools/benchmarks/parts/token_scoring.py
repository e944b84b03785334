"""Aligning tokens and writing four reports, against sclite, whose counts must agree."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from peers import SCLITE
from table import Row, versus
from timing import SEDKIT, Bench, run

from sedkit.io.transcript_pairs import read_pair
from sedkit.io.transcripts import format_trn
from sedkit.reports.sclite import token_report
from sedkit.scoring.tokens import score_tokens

CASES = [(2000, 90, 40), (10, 8, 5), (15, 1500, 2000)]  # utterances, the tokens of each, and kinds of token
ERROR_RATE, TARGET = 0.3, 2
LAYOUTS = ["sum", "rsum", "pralign", "dtl"]


def write_transcripts(folder: Path, utterances: int, length: int, kinds: int) -> tuple[Path, Path]:
    generator, types = random.Random(0), [f"p{index}" for index in range(kinds)]

    def recognised(token: str) -> list[str]:
        other = generator.choice(types)
        return generator.choice([[], [other], [token, other]]) if generator.random() < ERROR_RATE else [token]

    reference = {f"s{n // 100}_{n}": generator.choices(types, k=length) for n in range(utterances)}
    hypothesis = {
        name: [heard for token in tokens for heard in recognised(token)] for name, tokens in reference.items()
    }
    paths = folder / "ref.trn", folder / "hyp.trn"
    for path, transcripts in zip(paths, (reference, hypothesis), strict=True):
        path.write_text(format_trn(transcripts), encoding="utf-8")
    return paths


def with_sedkit(reference: Path, hypothesis: Path) -> str:
    pairing = read_pair(reference, hypothesis, None, None, True, True)
    return token_report(score_tokens(pairing.reference, pairing.hypothesis, pairing.speakers), LAYOUTS)


def counts_in(report: str) -> list[str]:
    return [line for line in report.splitlines() if line.startswith("Scores:")]


def compare(bench: Bench, utterances: int, length: int, kinds: int, is_main: bool) -> Iterator[Row]:
    paths = write_transcripts(bench.new_folder(), utterances, length, kinds)
    options, reports = ["-r", paths[0], "-h", paths[1], "-i", "rm", "-f", 0, "-o", *LAYOUTS, "stdout"], []
    theirs, command, ours = bench.best(
        (lambda: reports.append(run(SCLITE.program, "sclite", *options))) if SCLITE.is_installed else None,
        lambda: reports.append(run(*SEDKIT, "score", "tokens", *paths, "--report", *LAYOUTS)),
        partial(with_sedkit, *paths),
    )
    assert all(counts_in(it) == counts_in(reports[0]) != [] for it in reports), "sclite's counts differ"
    work = f"Token alignment and reports, {utterances:,} × {length:,} tokens of {kinds:,} kinds"
    yield versus(work, "command", SCLITE, theirs, command, TARGET).bold(is_main)
    yield versus(work, "Python", SCLITE, theirs, ours, TARGET)


def rows(bench: Bench) -> Iterator[Row]:
    for number, (utterances, *shape) in enumerate(CASES):
        yield from compare(bench, bench.size(utterances), *shape, number == 0)
