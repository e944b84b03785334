"""One set as stage 4 left it, and each score that its labels allow. A score is None where they do not."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import LEVELS, Level
from sedkit.core.scores import Scores
from sedkit.core.vocabulary import Vocabulary
from sedkit.io.archives import Archive
from sedkit.io.data_dir import read_data_dir
from sedkit.io.data_labels import FILES
from sedkit.io.event_tables import events_in
from sedkit.io.kaldi_tables import escaped
from sedkit.io.tables import read_table
from sedkit.io.tag_scores import tag_scores_in
from sedkit.io.transcripts import read_utterances
from sedkit.recipe.plan import Plan
from sedkit.reports.header import report_header
from sedkit.scoring.alignment import EventAlignment, align_events
from sedkit.scoring.bootstrap import uncertainty
from sedkit.scoring.detection import DetectionScore, score_events
from sedkit.scoring.frames import frame_accuracy
from sedkit.scoring.psds import PsdsResult, score_psds
from sedkit.scoring.structure import Structure, temporal_structure
from sedkit.scoring.tags import TagScore, score_tags, tag_matrix
from sedkit.scoring.tokens import TokenScore, score_tokens

logger = logging.getLogger(__name__)

WORD_START = "\u2581"  # sentencepiece's mark
MOST_PSDS_BYTES = 3 << 30  # of frame scores, which PSDS holds all at once
MOST_TOKENS = 5000  # of a clip, for a model that is judged by events: aligning takes their square

Transcripts = dict[str, Sequence[str]]


@dataclass
class ScoredSet:
    """Events go by the clips' names in tables, and tokens and frame scores by their ids."""

    plan: Plan
    name: str

    def __post_init__(self) -> None:
        self.data = read_data_dir(self.plan.data(self.name))
        self.names, self.decoded = self.data.names(), self.plan.target / self.name
        self.output, self.scoring = self.plan.settings.network.output, self.plan.settings.scoring
        about = json.loads((self.plan.target / "decoding.json").read_bytes())
        self.decoding = about["decoder"]["method"] + (" tuned on dev" if about["tuned"] else " untuned")
        self.grid, self.archive = FrameGrid(**about["grid"]), Archive(self.decoded / "scores.scp")
        self.vocabulary = Vocabulary(**{key: tuple(it) for key, it in about["vocabulary"].items()})
        self.has_pieces = any(label.startswith(WORD_START) for label in self.vocabulary.classes)
        self.level = next((level for level in LEVELS if self.having(level)), None)
        self.durations = {self.names[clip.id]: clip.duration or 0.0 for clip in self.data.clips}
        self.title = f"{self.plan.target.name} on {self.name}"

    def having(self, level: Level) -> list[Clip]:
        return [clip for clip in self.data.clips if getattr(clip.labels, level) is not None]

    def scores(self, clip: Clip) -> Scores:
        return Scores(np.asarray(self.archive[clip.id]), self.grid, clip.duration or 0.0)

    @cached_property
    def coverage(self) -> tuple[Path, int, int]:
        """The reference's file, how many clips are scored, and of how many."""
        assert self.level
        total = len(self.data.clips) + len(self.data.missing)
        return self.plan.data(self.name) / FILES[self.level], len(self.having(self.level)), total

    @cached_property
    def header(self) -> str:
        if not self.level:
            return f"{self.name} has no labels to score against."
        timing = {"collar": self.scoring.collar, "segment": self.scoring.segment} if self.reference else {}
        return report_header(*self.coverage, {"decoding": self.decoding, **timing})

    @cached_property
    def reference(self) -> dict[str, Sequence[Event]]:
        return {self.names[clip.id]: clip.labels.events or () for clip in self.having("events")}

    @cached_property
    def detected(self) -> dict[str, list[Event]]:
        return events_in(read_table(self.decoded / "events.tsv"))

    @cached_property
    def hypothesis(self) -> dict[str, Sequence[Event]]:
        return {name: self.detected[name] for name in self.reference}

    @cached_property
    def events(self) -> DetectionScore | None:
        job = self.reference, self.hypothesis, None, self.scoring.collar, self.scoring.segment
        return score_events(*job) if self.reference else None

    @cached_property
    def uncertainty(self) -> dict[str, Any]:
        job = self.reference, self.hypothesis, self.durations, self.scoring.collar, self.scoring.segment
        return uncertainty(*job) if any(self.reference.values()) else {}

    @cached_property
    def alignment(self) -> EventAlignment | None:
        if not (clips := self.having("events")):
            return None
        places = {self.names[it.id]: it.speaker or (it.recording if it.segment else "-") for it in clips}
        sites = places if len(set(places.values())) > 1 else None
        return align_events(self.reference, self.hypothesis, self.durations, self.scoring.collar, sites=sites)

    @property
    def has_activity(self) -> bool:
        """Whether there are timed references, and frame scores that say how likely each class is on."""
        return any(self.reference.values()) and self.output in ("activity", "monophonic")

    @cached_property
    def psds(self) -> PsdsResult | None:
        if not self.has_activity:
            return None
        clips, classes = self.having("events"), self.vocabulary.classes
        if 4 * len(classes) * self.grid.frames_in(sum(it.duration or 0.0 for it in clips)) > MOST_PSDS_BYTES:
            logger.warning("  %s has too many frame scores for PSDS here; see `sedkit score psds`", self.name)
            return None
        return score_psds(self.reference, {self.names[clip.id]: self.scores(clip) for clip in clips}, classes)

    @cached_property
    def frame_accuracy(self) -> float | None:
        if self.output != "monophonic" or not self.reference:
            return None
        return frame_accuracy(
            map(self.scores, self.having("events")), self.reference.values(), self.vocabulary
        )

    @cached_property
    def structures(self) -> dict[str, dict[str, Structure]]:
        """By source. A phone's detection lasts a frame, and a tagger's its whole clip: they have none."""
        is_timed = self.vocabulary.has_boundaries and self.output != "tagger"
        sources = {
            "detected": self.detected.values() if is_timed else (),
            "reference": self.reference.values(),
        }
        return {name: found for name, clips in sources.items() if (found := temporal_structure(clips))}

    @cached_property
    def tag_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the scores of the clips that have tags, as (clips, classes)."""
        given, clips = tag_scores_in(read_table(self.decoded / "tags.tsv")), self.having("tags")
        rows = {name: row for row, name in enumerate(given.names)}
        truth = tag_matrix((clip.labels.tags or () for clip in clips), self.vocabulary.classes)
        return truth, given.values[[rows[self.names[clip.id]] for clip in clips]]

    @cached_property
    def tags(self) -> TagScore | None:
        return score_tags(*self.tag_arrays, self.vocabulary.classes) if self.level else None

    @cached_property
    def transcripts(self) -> tuple[Transcripts, Transcripts]:
        """The reference's, and the model's."""
        clips, said = self.having("sequence"), read_utterances(self.decoded / "hyp.trn", "trn")
        return (
            {it.id: units(list(map(escaped, it.labels.scored_tokens)), self.has_pieces) for it in clips},
            {it.id: units(list(map(str, said[it.id].transcript)), self.has_pieces) for it in clips},
        )

    @cached_property
    def tokens(self) -> TokenScore | None:
        if not (clips := self.having("sequence")):
            return None
        expected, said = self.transcripts
        longest = max(min(len(expected[key]), len(said[key])) for key in expected)
        if longest > MOST_TOKENS and not self.tokens_matter:
            return None
        speakers = {clip.id: clip.speaker for clip in clips if clip.speaker}
        return score_tokens(*self.transcripts, speakers, fold_case=False)

    @property
    def tokens_matter(self) -> bool:
        """Timed events have boundary tokens too, but only a token model is judged by them."""
        return bool(self.having("sequence")) and (self.output == "tokens" or not self.reference)

    @property
    def training_counts(self) -> Counter[str]:
        return counts_in(tuple(map(self.plan.data, self.plan.settings.data.train)), self.has_pieces)


def units(tokens: list[str], has_pieces: bool) -> Sequence[str]:
    """Sentencepiece units are scored as the words that they spell."""
    return "".join(tokens).replace(WORD_START, " ").split() if has_pieces else tokens


@cache
def counts_in(folders: tuple[Path, ...], has_pieces: bool) -> Counter[str]:
    """Of each token in these data directories, or of each class where a clip has no sequence."""
    counts: Counter[str] = Counter()
    for labels in (clip.labels for folder in folders for clip in read_data_dir(folder).clips):
        if labels.sequence is None:
            counts.update({escaped(tag): (labels.counts or {}).get(tag, 1) for tag in labels.tags or ()})
        counts.update(units(list(map(escaped, labels.scored_tokens)), has_pieces))
    return counts
