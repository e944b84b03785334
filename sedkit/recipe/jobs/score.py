"""Stage 5: every score that each set's labels allow, from the files that stage 4 wrote."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import LEVELS, Level
from sedkit.core.scores import Scores
from sedkit.core.vocabulary import Vocabulary
from sedkit.io.archives import Archive
from sedkit.io.data_dir import read_data_dir
from sedkit.io.data_labels import FILES
from sedkit.io.event_tables import events_in
from sedkit.io.files import write_json, write_text
from sedkit.io.kaldi_tables import escaped
from sedkit.io.tables import read_table
from sedkit.io.tag_scores import tag_scores_in
from sedkit.io.transcripts import format_trn, read_utterances
from sedkit.recipe.plan import Plan
from sedkit.reports.detection import detection_report, tag_report
from sedkit.reports.header import header_json, report_header
from sedkit.reports.sclite import token_report
from sedkit.scoring.detection import score_events
from sedkit.scoring.frames import frame_accuracy
from sedkit.scoring.official import official_report
from sedkit.scoring.tags import score_tags, tag_matrix
from sedkit.scoring.tokens import score_tokens

Part = tuple[dict[str, Any], str]  # for score.json, and for score.txt

WORD_START = "\u2581"  # sentencepiece's mark


def score(plan: Plan) -> None:
    for name in plan.settings.scored_sets:
        SetScorer(plan, name).write()


@dataclass
class SetScorer:
    plan: Plan
    name: str

    def __post_init__(self) -> None:
        self.data = read_data_dir(self.plan.data(self.name))
        self.names = self.data.names()
        self.decoded, self.out = self.plan.target / self.name, self.plan.out / self.name
        self.decoding = json.loads((self.plan.target / "decoding.json").read_bytes())
        self.vocabulary = Vocabulary(**{key: tuple(it) for key, it in self.decoding["vocabulary"].items()})
        self.has_pieces = any(label.startswith(WORD_START) for label in self.vocabulary.classes)

    def having(self, level: Level) -> list[Clip]:
        return [clip for clip in self.data.clips if getattr(clip.labels, level) is not None]

    def write(self) -> None:
        level = next((level for level in LEVELS if self.having(level)), None)
        if level is None:
            write_text(self.out / "score.txt", f"{self.name} has no labels to score against.\n")
            return
        # The headline table comes last, where a terminal leaves it in view.
        parts = [*self.tags(), *self.tokens(), *self.frames(), *self.events()]
        reference = self.plan.data(self.name) / FILES[level]
        coverage = len(self.having(level)), len(self.data.clips) + len(self.data.missing)
        decoding = self.decoding["decoder"]["method"] + (
            " tuned on dev" if self.decoding["tuned"] else " untuned"
        )
        header = report_header(reference, *coverage, {"decoding": decoding})
        write_text(self.out / "score.txt", "\n\n".join([header, *(text for _, text in parts if text)]) + "\n")
        merged = {key: value for figures, _ in parts for key, value in figures.items()}
        write_json(
            self.out / "score.json", merged | header_json(reference, *coverage) | {"decoding": decoding}
        )

    def tags(self) -> Iterator[Part]:
        given, clips = tag_scores_in(read_table(self.decoded / "tags.tsv")), self.having("tags")
        rows = {name: row for row, name in enumerate(given.names)}
        values = given.values[[rows[self.names[clip.id]] for clip in clips]]
        classes = self.vocabulary.classes
        result = score_tags(tag_matrix((clip.labels.tags or () for clip in clips), classes), values, classes)
        write_text(self.out / "tags.txt", tag_report(result) + "\n")
        yield {"tags": result.to_json()}, "" if self.having("sequence") else tag_report(result)

    def tokens(self) -> Iterator[Part]:
        if not (clips := self.having("sequence")):
            return
        said = read_utterances(self.decoded / "hyp.trn", "trn")
        hypothesis = {
            clip.id: self.units([str(token) for token in said[clip.id].transcript]) for clip in clips
        }
        reference = {
            clip.id: self.units([escaped(token) for token in clip.labels.scored_tokens]) for clip in clips
        }
        speakers = {clip.id: clip.speaker for clip in clips if clip.speaker}
        result = score_tokens(reference, hypothesis, speakers, fold_case=False)
        write_text(self.out / "ref.trn", format_trn(reference))
        if self.has_pieces:
            write_text(self.out / "hyp.words.trn", format_trn(hypothesis))
        system = f"{self.plan.target.name} on {self.name}"
        layouts = ["sum", "rsum", "misses", "dtl", "pralign"]
        write_text(
            self.out / "tokens.txt", token_report(result, layouts, self.training_counts, system) + "\n"
        )
        is_headline = self.plan.settings.network.output == "tokens" or not self.having("events")
        yield result.to_json(), token_report(result, ["sum"], system=system) if is_headline else ""

    def units(self, tokens: list[str]) -> Sequence[str]:
        """Sentencepiece units are scored as the words that they spell."""
        return "".join(tokens).replace(WORD_START, " ").split() if self.has_pieces else tokens

    @cached_property
    def training_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for name in self.plan.settings.data.train:
            for labels in (clip.labels for clip in read_data_dir(self.plan.data(name)).clips):
                if labels.sequence is None:
                    counts.update(
                        {escaped(tag): (labels.counts or {}).get(tag, 1) for tag in labels.tags or ()}
                    )
                counts.update(self.units([escaped(token) for token in labels.scored_tokens]))
        return counts

    def frames(self) -> Iterator[Part]:
        if self.plan.settings.network.output == "monophonic" and (clips := self.having("events")):
            archive, grid = Archive(self.decoded / "scores.scp"), FrameGrid(**self.decoding["grid"])
            scores = [Scores(np.asarray(archive[clip.id]), grid, clip.duration or 0.0) for clip in clips]
            accuracy = frame_accuracy(scores, [clip.labels.events or () for clip in clips], self.vocabulary)
            yield {"frame_accuracy": accuracy}, f"Frame accuracy: {100 * accuracy:.2f}%"

    def events(self) -> Iterator[Part]:
        if not (clips := self.having("events")):
            return
        reference = {self.names[clip.id]: clip.labels.events or () for clip in clips}
        detected, scoring = events_in(read_table(self.decoded / "events.tsv")), self.plan.settings.scoring
        job = reference, {name: detected[name] for name in reference}, None, scoring.collar, scoring.segment
        result = score_events(*job)
        write_text(self.out / "sed_eval.txt", official_report(*job))
        yield result.to_json(), detection_report(result)
