"""Token and word error rates, as sclite counts them. One alignment stands behind every figure."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, cast

from sedkit.core.errors import InputError, suggestion
from sedkit.core.transcripts import Transcript
from sedkit.scoring.edits import Pair, align_plain
from sedkit.scoring.word_graphs import align_graphs

Step = tuple[str, str, str]  # an edit, the reference's token and the hypothesis's; a gap is empty


class TokenCounts(NamedTuple):
    sentences: int = 0
    words: int = 0
    correct: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    errors: int = 0
    wrong_sentences: int = 0

    @classmethod
    def summed(cls, parts: Iterable[TokenCounts]) -> TokenCounts:
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def error_rate(self) -> float:
        """Errors over reference words. With no reference word, each insertion counts 1."""
        return self.errors / max(self.words, 1)

    def to_json(self) -> dict[str, Any]:
        keys = "sentences", "words", "correct", "sub", "del", "ins", "errors", "wrong_sentences"
        return dict(zip(keys, self, strict=True)) | {"error_rate": self.error_rate}


class TokenErrors(NamedTuple):
    """One token's record (Wang 2017, section 3.4). A substitution is a miss and a false alarm."""

    occurrences: int
    misses: int
    false_alarms: int


@dataclass(frozen=True)
class Alignment:
    """`edits` has a letter a step: C, S, D, I, or `d` and `i` for an optional word with no partner."""

    id: str
    speaker: str
    edits: str
    reference: Sequence[str]
    hypothesis: Sequence[str]

    @cached_property
    def counts(self) -> TokenCounts:
        substitutions, deletions, insertions = map(self.edits.count, "SDI")
        errors, steps = substitutions + deletions + insertions, len(self.edits)
        return TokenCounts(
            1,
            steps - insertions,
            steps - errors,
            substitutions,
            deletions,
            insertions,
            errors,
            int(errors > 0),
        )

    def steps(self) -> Iterator[Step]:
        expected, given = iter(self.reference), iter(self.hypothesis)
        return zip(
            self.edits,
            ["" if edit in "Ii" else next(expected) for edit in self.edits],
            ["" if edit in "Dd" else next(given) for edit in self.edits],
            strict=True,
        )


@dataclass(frozen=True)
class TokenScore:
    """`alignments` follow the reference's order. With `fold_case`, their tokens are in lower case."""

    alignments: tuple[Alignment, ...]
    fold_case: bool

    @cached_property
    def total(self) -> TokenCounts:
        return TokenCounts.summed(alignment.counts for alignment in self.alignments)

    @property
    def error_rate(self) -> float:
        return self.total.error_rate

    @cached_property
    def by_speaker(self) -> dict[str, list[Alignment]]:
        groups = defaultdict(list)
        for alignment in self.alignments:
            groups[alignment.speaker].append(alignment)
        return dict(groups)

    @cached_property
    def speaker_counts(self) -> dict[str, TokenCounts]:
        return {name: TokenCounts.summed(one.counts for one in own) for name, own in self.by_speaker.items()}

    @cached_property
    def step_counts(self) -> Counter[Step]:
        return Counter(chain.from_iterable(alignment.steps() for alignment in self.alignments))

    @cached_property
    def token_errors(self) -> dict[str, TokenErrors]:
        """Every token of the reference or of a false alarm, sorted."""
        tallies: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for (edit, expected, given), count in self.step_counts.items():
            for place, token, edits in (0, expected, "CSDd"), (1, expected, "SD"), (2, given, "SI"):
                if edit in edits:
                    tallies[token][place] += count
        return {token: TokenErrors(*tallies[token]) for token in sorted(tallies)}

    def to_json(self) -> dict[str, Any]:
        return self.total.to_json() | {
            "speakers": {name: counts.to_json() for name, counts in self.speaker_counts.items()},
            "tokens": {token: errors._asdict() for token, errors in self.token_errors.items()},
        }


def score_tokens(
    reference: Mapping[str, Transcript],
    hypothesis: Mapping[str, Transcript],
    speakers: Mapping[str, str] | None = None,
    fold_case: bool = True,
) -> TokenScore:
    """Align each utterance. One that `hypothesis` lacks is all deletions; one with no speaker is `all`'s."""
    for name in hypothesis:
        if name not in reference:
            raise InputError(f"the id '{name}' is not in the reference{suggestion(name, reference)}")
    fold = str.lower if fold_case else str
    plain: dict[str, Pair] = {}
    marked = {}
    for name, expected in reference.items():
        given = hypothesis.get(name, ())
        if isinstance(expected, str) or isinstance(given, str):
            raise TypeError(f"the transcript of '{name}' is one string; split it into tokens")
        if all(issubclass(kind, str) for kind in {*map(type, expected), *map(type, given)}):
            words = cast(Pair, (expected, given))
            plain[name] = list(map(fold, words[0])), list(map(fold, words[1]))
        else:
            marked[name] = expected, given
    aligned: dict[str, tuple[str, Sequence[str], Sequence[str]]] = {
        name: (edits, *plain[name]) for name, edits in zip(plain, align_plain([*plain.values()]), strict=True)
    }
    aligned.update(zip(marked, align_graphs([*marked.values()], fold), strict=True))
    speakers = speakers or {}
    return TokenScore(
        tuple(Alignment(name, speakers.get(name, "all"), *aligned[name]) for name in reference), fold_case
    )
